"""The tools that think, or that call the model."""

from tools.toolcreator import SYSTEM


def script(bench, replies, outcomes):
    bench.answers["ask"] = lambda **_: replies.pop(0)
    bench.answers["install_tool"] = lambda **_: outcomes.pop(0)


def steps(bench):
    return [method for method, _ in bench.requests if method != "progress"]


def test_think_returns_its_input_unchanged(bench):
    assert bench.call("think", thought=" [/x] 2 + 2\n") == " [/x] 2 + 2\n"


def test_every_version_of_a_new_tool_is_shown_before_it_runs(bench):
    fixed = 'HELP = """\n```\nfenced\n```\n"""\n'
    replies = ["No code.", "```python\nbroken(\n```", f"Use:\n```\nx\n```\n````Python\n{fixed}````"]
    script(bench, replies, [{"fault": "SyntaxError, line 1"}, {"path": "tools/new.py", "names": ["new"]}])
    assert "Created new in tools/new.py" in bench.call("toolcreator", description="a new tool")
    assert steps(bench) == ["ask", *["ask", "confirm", "install_tool"] * 2]
    shown = [arguments["details"][0]["text"] for method, arguments in bench.requests if method == "confirm"]
    assert shown == bench.asked("install_tool") == ["broken(\n", fixed]
    assert all(part in bench.asked("ask")[2] for part in ("a new tool", "broken(", "SyntaxError, line 1"))


def test_code_that_the_user_refuses_never_runs(bench):
    script(bench, ["```python\nx = 1\n```"], [])
    bench.refuse("confirm")
    assert "refused" in bench.error("toolcreator", description="a new tool")
    assert steps(bench) == ["ask", "confirm"]


def test_repairs_are_bounded(bench):
    script(bench, ["```python\nx = 1\n```"] * 9, [{"fault": "No tool in the file."}] * 9)
    assert "No tool in the file." in bench.error("toolcreator", description="a new tool")
    assert steps(bench).count("ask") == 3


def test_the_example_that_the_model_is_given_works(bench):
    script(bench, [SYSTEM], [{"path": "", "names": []}])
    bench.call("toolcreator", description="count words")
    namespace = {}
    exec(bench.asked("install_tool")[0], namespace)
    assert namespace["WordCount"]().execute(text="two words") == "2"


def test_the_agent_reads_the_conversation_as_text_in_one_call(bench):
    picture = {"type": "image", "source": {"data": "BASE64"}}
    result = {"type": "tool_result", "is_error": True, "content": [{"type": "text", "text": "x" * 50_000}, picture]}
    bench.answers["conversation"] = lambda: [
        {"role": "user", "content": "9.11 or 9.8?"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "compare", "input": {"a": 9.8}}]},
        {"role": "user", "content": [result]},
    ]
    script(bench, ["9.8 is larger."], [])
    assert bench.call("thinkingagent") == "9.8 is larger."
    (prompt,) = bench.asked("ask")
    assert all(part in prompt for part in ("9.11 or 9.8?", 'compare with {"a": 9.8}', "[tool error]", "[image]"))
    assert len(prompt) < 10_000 and "BASE64" not in prompt
    assert bench.requests[-1][1]["as_thinking"]


def test_the_agent_spends_nothing_when_there_is_nothing_to_analyse(bench):
    bench.answers["conversation"] = list
    assert "focus" in bench.error("thinkingagent")
    assert not bench.asked("ask")
