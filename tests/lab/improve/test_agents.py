"""`improve` on the user's own agent, and the writing of a text in any language."""

import json
import sys

import pytest

from tests.lab.improve.test_improve import improve, other_suite, rewrite
from tests.support.agents import AGENT
from tests.support.api import say
from tests.support.shop import REFUND, prompt_of
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.improve.applying.apply import apply
from thinkchain_tui.lab.improve.applying.text_edits import replaced, searched_files

FUNCTION = 'agent = "agent:answer"\n'
PROGRAM = f"agent = {json.dumps([sys.executable, 'agent.py', '{prompt}'])}\n"
OLD, NEW = "Gives money back.", "Repays a customer."
TASKS = {
    f"customer {number}": {"calls": ["refund"], "stop": "first_call", "split": "test" if number else "train"}
    for number in range(7)
}


@pytest.fixture
def agent(shop, project, api):
    def answer(request):
        if request.body["model"] == "claude-opus-5-6":
            return rewrite(NEW, id="It has no old text to replace.")
        return REFUND if "customer" in str(request.tools) else [say("No idea.")]

    api.otherwise = answer
    project.write("thinkchain.toml", "")
    (project.dir / "shop.py").unlink()
    project.write("tests/test_agent.py", "refund('customer 3')")
    return project.write("agent.py", AGENT)


@pytest.mark.parametrize("head", [FUNCTION, PROGRAM], ids=["function", "program"])
async def test_a_gain_is_proved_on_the_wire_written_and_confirmed(shop, api, agent, head):
    shop.write(TASKS, head)
    found = await improve(shop)
    told, paid = prompt_of(api.requests[1]), len(api.requests)
    assert '<source file="agent.py">' in told and "RULES" in told and "customer 3" not in told

    result = await apply(shop.bench, found)

    assert result.is_written and agent.read_text() == AGENT.replace(OLD, NEW), plain_text(result.blocks)
    assert [request.tools["refund"]["description"] for request in api.requests[paid:]] == [NEW]


async def test_a_text_that_the_agent_does_not_send_is_put_back(shop, project, agent):
    agent.write_text(AGENT.replace(f'"{OLD}"', f'"{OLD.upper()}".capitalize()'))
    unused = project.write("unused.js", f'const text = "{OLD}"')
    shop.write(TASKS, FUNCTION)
    other_suite(shop, "Hello", 1, FUNCTION)
    found = await improve(shop)

    result = await apply(shop.bench, found, offer_variant=False)

    assert "so unused.js was put back" in plain_text(result.blocks) and OLD in unused.read_text()
    assert found.other_suites[0].comparison.lost == 1


async def test_an_agent_with_two_system_prompts_cannot_have_one_rewritten(shop, agent):
    title = '    ask([{"role": "user", "content": "Title?"}], system="Give a title.")\n'
    agent.write_text(AGENT.replace("def answer(prompt):\n", f"def answer(prompt):\n{title}"))
    shop.write(TASKS, FUNCTION)
    with pytest.raises(UserError, match="send 2 different system prompts"):
        await improve(shop, parts=("system-prompt",))


def edited(project, files, old, new, label="find"):
    for name, content in files.items():
        project.write(name, content)
    ((path, content),) = replaced(project.paths, searched_files(project.workbench().shared), label, (old, new)).items()
    return path.name, content.decode()


@pytest.mark.parametrize(
    ("name", "before", "new", "after"),
    [
        ("a.ts", "{d: 'It\\'s old.'} // It's old.", "New.", "{d: 'New.'} // It's old."),
        ("a.ts", "d: `It's old.`,\r\n", "One.\nTwo.", "d: `One.\r\nTwo.`,\r\n"),
        ("a.ts", "d: `It's old.`", "${run()} `x` \\", 'd: "${run()} `x` \\\\"'),
        ("a.go", 'D: "It\'s old.",', 'Say "hi"\n', 'D: "Say \\"hi\\"",'),
        ("a.py", 'D = ("It\'s "\n     "old.")', "New.", 'D = ("New.")'),
        ("a.py", 'def f():\n    """It\'s old.\n\n    Args:\n        a: A.\n    """', "New.", None),
        ("a.md", "It's old.\n", "New $1.", "New $1.\n"),
    ],
)
def test_a_text_is_replaced_in_any_language(project, name, before, new, after):
    elsewhere = dict.fromkeys(("README.md", "node_modules/a/b.js", ".git/c.js"), 'It says "It\'s old."')
    assert edited(project, {name: before} | elsewhere, "It's old.", new) == (
        name,
        after or before.replace("It's old.", new),
    )


@pytest.mark.parametrize(
    ("files", "new", "said"),
    [
        ({"src/a.ts": '"Old."', "dist/a.js": '"Old."'}, "New.", "stands 2 times, in dist/a.js, src/a.ts"),
        ({"a.js": 'x = "Very Old."'}, "New.", "does not stand in this project"),
        ({"a.rb": 'x = "Old."'}, "#{system('x')}", "cannot be written safely"),
        ({"a.sh": 'x="Old."'}, "Runs `id`.", "cannot be written safely"),
    ],
)
def test_a_text_that_has_no_one_safe_place_is_refused(project, files, new, said):
    with pytest.raises(UserError, match=said):
        edited(project, files, "Old.", new)
