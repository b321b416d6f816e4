import dataclasses
import os

import click
import pytest
from click.testing import CliRunner

from tests.support.api import say
from tests.support.waiting import until
from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.settings import DispatchedSource, Settings

HAIKU, OPUS, SONNET = "claude-haiku-5-5", "claude-opus-5-6", "claude-sonnet-5-6"
EXAMPLE = """\
model = "haiku"
builtin_tools = false
python = ".venv/bin/python"
read_only = ["get_*"]
sources = ["src/shop/tools.py", {definitions = "shop.raw:TOOLS", call = "shop.raw:run_tool"}]
"""


def shared(project, user="", **options):
    project.paths.settings.write_text(user)
    return project.workbench(**options).shared


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("thinkchain.toml", ""),
        ("thinkchain.toml", "[tool.thinkchain]\n"),
        ("pyproject.toml", '[project]\nname = "shop"\n[tool.thinkchain]\n'),
        ("pyproject.toml", "[tool.ThinkChain-TUI]\n"),
    ],
)
def test_either_file_holds_the_project_s_settings(project, name, header):
    project.write(name, header + EXAMPLE)

    opened = shared(project)

    sources = ("src/shop/tools.py", DispatchedSource("shop.raw:TOOLS", "shop.raw:run_tool"))
    expected = Settings(HAIKU, builtin_tools=False, python=".venv/bin/python", read_only=("get_*",), sources=sources)
    assert (opened.settings, opened.preferences.faults) == (expected, [])
    assert dataclasses.replace(opened.settings, model=OPUS).sources == sources


def test_thinkchain_toml_wins_over_pyproject_and_says_so(project):
    project.write("thinkchain.toml", "max_steps = 3")
    project.write("pyproject.toml", "[tool.thinkchain]\nbell = false")

    opened = shared(project)

    assert opened.settings == Settings(max_steps=3)
    assert ["pyproject.toml is not read" in fault for fault in opened.preferences.faults] == [True]


@pytest.mark.parametrize("text", ["not = toml =", '[project]\ndependencies = ["thinkchain-tui"]'])
def test_a_pyproject_without_our_table_is_none_of_our_business(project, text):
    project.write("pyproject.toml", text)

    opened = shared(project, trust=False)

    assert (opened.preferences.faults, opened.untrusted()) == ([], [])


@pytest.mark.parametrize("header", ["[thinkchain]", "[tools.thinkchain]"])
def test_a_mistyped_header_is_reported(project, header):
    project.write("pyproject.toml", f"{header}\nbell = false")

    assert ["must be [tool.thinkchain]" in fault for fault in shared(project).preferences.faults] == [True]


@pytest.mark.parametrize("line", ["trust = true", "yes = true", 'keys."approval.always" = "j"'])
def test_the_file_grants_neither_trust_nor_approval(project, line):
    project.write("thinkchain.toml", line)

    opened = shared(project, yes=False)

    assert (opened.settings, opened.consents.standing(), len(opened.preferences.faults)) == (Settings(), [], 1)


def test_flags_come_before_the_project_and_the_project_before_the_user(project):
    project.write("thinkchain.toml", 'model = "haiku"\nmax_steps = 2\n[tools]\na = false\nb = false')

    opened = shared(project, 'model = "opus"\nmax_steps = 1\nbell = false\n[tools]\nb = true\nc = true', max_steps=3)

    assert opened.settings == Settings(HAIKU, max_steps=3, bell=False, tools={"a": False, "b": False, "c": True})
    origins = [opened.preferences.origin(name) for name in ("max_steps", "model", "bell", "theme")]
    assert origins == ["this run", "project", "user", "default"]
    assert opened.preferences.origin("tools", "c") == "user"


async def test_the_file_counts_only_while_the_folder_is_trusted(project):
    project.write("thinkchain.toml", EXAMPLE)
    opened = shared(project, trust=False)
    assert opened.settings == Settings()

    await opened.trust(opened.untrusted())
    assert (opened.settings.model, opened.settings.python) == (HAIKU, ".venv/bin/python")

    await opened.revoke("folder", "trusted")
    assert opened.settings == Settings()


@pytest.mark.parametrize(("name", "value"), [("base_url", "http://127.0.0.1:9"), ("python", "bin/other")])
async def test_a_new_endpoint_or_interpreter_is_asked_about(project, name, value):
    project.write("thinkchain.toml", "bell = false")
    opened = shared(project, trust=False)
    await opened.trust(opened.untrusted())

    project.write("thinkchain.toml", f'max_steps = 3\n{name} = "{value}"')
    await opened.refresh()

    assert opened.settings == Settings(max_steps=3)
    assert [value in claim.summary for claim in opened.untrusted()] == [True]
    await opened.trust(opened.untrusted())
    assert getattr(opened.settings, name) == value


@pytest.mark.parametrize(
    ("users", "projects", "in_force"), [(2, 1, 1), (2, 2, 2), (0, 5, 5), (2, 5, 2), (2, 0, 2), (2, '"off"', 2)]
)
def test_a_project_can_only_lower_the_spending_cap(project, users, projects, in_force):
    project.write("thinkchain.toml", f"spending_cap = {projects}")

    opened = shared(project, f"spending_cap = {users}")

    assert opened.settings.spending_cap == in_force
    assert ("cannot raise or lift it" in "".join(opened.preferences.faults)) == (in_force != projects)


@pytest.mark.parametrize("line", ['sources = ["shop"]', 'read_only = ["*"]'])
def test_what_belongs_to_a_project_is_refused_in_the_user_s_settings(project, line):
    opened = shared(project, line)

    assert opened.settings == Settings()
    assert ["that project's thinkchain.toml" in fault for fault in opened.preferences.faults] == [True]


async def test_without_the_built_in_tools_only_those_switched_on_are_offered(api, project):
    project.tool("mine", "return 'x'")
    project.write("thinkchain.toml", "builtin_tools = false\nthink_first = true\n[tools]\nfilecontentreadertool = true")
    api.script([say("Analysis.")], [say("Answer.")])
    bench = await project.open(system_prompt="Only this.")

    assert await bench.send("go") == "done"

    assert api.requests[1].tools.keys() == {"mine", "filecontentreadertool"}
    bench.shared.configure("tools", False, entry="filecontentreadertool", scope="project")
    assert bench.toolset.offer().setup.system == "Only this."


async def test_saves_of_the_project_file_and_of_its_prompt_apply_at_once(project):
    bench = await project.open(watch=True)
    project.write("prompts/system.md", "First.\n")

    project.write("thinkchain.toml", 'system_prompt_file = "prompts/system.md"')
    await until(lambda: bench.settings.system_prompt == "First.")
    project.write("prompts/system.md", "Second.\n")
    await until(lambda: bench.settings.system_prompt == "Second.")
    (project.dir / "prompts/system.md").unlink()
    await until(lambda: project.alerts)

    assert "system.md, which is not a file" in project.alerts[0]
    assert bench.settings.system_prompt == "Second."


async def test_a_prompt_pasted_in_place_of_its_file_s_name_does_not_end_the_watching(project):
    project.write("thinkchain.toml", f'system_prompt_file = "{"Be brief. " * 40}and/or kind."')
    bench = await project.open(watch=True)
    assert "is not a file" in project.alerts[0]

    project.write("thinkchain.toml", "max_steps = 3")
    await until(lambda: bench.settings == Settings(max_steps=3))


def test_the_flag_takes_a_file_or_a_pipe(project):
    launches = []
    command = click.command()(launch_flags(lambda launch: launches.append(launch.settings)))
    reading, writing = os.pipe()
    os.write(writing, b"Piped.\n")
    os.close(writing)
    path = str(project.write("prompt.md", "Saved."))

    codes = [
        CliRunner().invoke(command, ["--system-prompt-file", each]).exit_code
        for each in (path, f"/dev/fd/{reading}", "no")
    ]
    os.close(reading)

    assert (codes, launches) == ([0, 0, 2], [{"system_prompt_file": path}, {"system_prompt": "Piped."}])


def test_the_stronger_layer_gives_the_prompt_whichever_way_it_is_written(project):
    (project.home / "mine.md").write_text("The user's.")
    user = 'system_prompt_file = "mine.md"'
    assert shared(project, user).settings.system_prompt == "The user's."

    project.write("thinkchain.toml", 'system_prompt = "Inline."')
    assert shared(project, user).settings == Settings(system_prompt="Inline.")

    project.write("flag.md", "The flag's.")
    assert shared(project, user, system_prompt_file="flag.md").settings.system_prompt == "The flag's."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("thinkchain.toml", '# ours\nModel = "opus"  # big\n'),
        ("pyproject.toml", '# ours\n[tool.thinkchain]\nModel = "opus"  # big\n\n[tool.ruff]\nfix = true\n'),
        ("pyproject.toml", '# ours\n[tool.thinkchain]\nModel = "opus"  # big\n[x]\n[tool.thinkchain.tools]\na = 1\n'),
        ("pyproject.toml", '# ours\n[tool]\nthinkchain = {model = "opus"}  # big\n'),
    ],
)
def test_a_save_for_the_project_keeps_the_rest_of_its_file(project, name, text):
    path = project.write(name, text)
    path.chmod(0o664)
    opened = shared(project)
    sources = ("a.py", DispatchedSource("b:TOOLS", "b:run"))

    opened.configure("model", "haiku", scope="project")
    opened.configure("tools", False, entry="a", scope="project")
    opened.configure("sources", sources, scope="project")

    assert shared(project).settings == Settings(HAIKU, tools={"a": False}, sources=sources)
    assert all(line in path.read_text() for line in ("# ours", "# big"))
    assert ("[tool.ruff]\nfix = true\n" in path.read_text()) == ("ruff" in text)
    assert (path.stat().st_mode & 0o777, project.paths.settings.read_text()) == (0o664, "")


@pytest.mark.parametrize("wanted", [["a", "c", "d"], ["c", "a"], ["a"]])
def test_the_items_that_stay_in_a_list_keep_their_comments(project, wanted):
    path = project.write("thinkchain.toml", 'sources = [\n  "a",  # first\n  "b",  # second\n  "c",\n]\n')

    shared(project).configure("sources", wanted, scope="project")

    assert shared(project).settings.sources == tuple(wanted)
    assert '"a",  # first' in path.read_text()


async def test_a_save_that_the_project_outranks_says_so(project):
    project.write("thinkchain.toml", 'model = "haiku"')
    bench = await project.open()

    bench.shared.configure("model", "opus")

    assert ["thinkchain.toml comes first" in alert for alert in project.alerts] == [True]
    assert (bench.settings.model, project.workbench().settings.model) == (OPUS, HAIKU)
    bench.shared.configure("model", "sonnet", scope="project")
    assert (bench.settings.model, bench.shared.preferences.origin("model")) == (SONNET, "project")


def test_a_save_for_the_project_trusts_nothing_else_of_the_folder(project):
    project.write(".env", "NAME=value")
    with pytest.raises(ConfigError, match="/trust"):
        shared(project, trust=False).configure("bell", False, scope="project")
    assert not (project.dir / "thinkchain.toml").exists()

    (project.dir / ".env").unlink()
    opened = shared(project, trust=False)
    opened.configure("python", "env/bin/python", scope="project")

    assert (opened.settings.python, opened.untrusted()) == ("env/bin/python", [])
    assert not project.paths.consents.exists()
