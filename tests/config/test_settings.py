import codecs
import shutil
import stat
from pathlib import Path

import pytest

from tests.support.waiting import until
from thinkchain_tui.config.consents import Consents
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.config.settings.preferences import Preferences
from thinkchain_tui.workbench.demo import demo_workbench
from thinkchain_tui.workbench.launch import Launch

FIXTURES = Path(__file__).parent.parent / "fixtures"
CLEAN = 'model = "opus"\nthinking = 2048\nsystem_prompt = """\nCafé\nrules"""\n[tools]\nthink = false\n'
EXPECTED = Settings(model="claude-opus-5-6", thinking=2048, system_prompt="Café\nrules", tools={"think": False})


def load(path, **flags):
    paths = Paths.under(path.parent, path.parent / "project")
    return Preferences(paths, Consents(paths.consents, paths.project), flags)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "settings.toml"


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        *(CLEAN.encode(encoding) for encoding in ("utf-16", "utf-16-le", "cp1252")),
        CLEAN.replace('model = "opus"', 'Model = " Opus "').replace("2048", '"2,048"').encode(),
        CLEAN.replace("system_prompt", "System-Prompt").replace("false", '"Off"').encode(),
        CLEAN.replace("2048", '"２，０４８"').encode(),
    ],
    ids=["bom-crlf", "utf-16", "utf-16-le", "cp1252", "case-and-quotes", "dashes-and-words", "full-width"],
)
def test_settings_read_the_same_however_they_were_saved(path, saved):
    path.write_bytes(saved)

    preferences = load(path)

    assert (preferences.current, preferences.faults) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("thinking = 10", "a budget of at least 1024"),
        ("max_step = 3", "Did you mean max_steps?"),
        *((f"max_steps = {number}", "a whole number") for number in ('"2,5"', '"1,0000"', '"0,500"', '"1.000"', 2.5)),
        ("max_steps = true", "max_steps must be a whole number of at least 1, not 'True'."),
        ('thinking = "20,48"', "a budget of at least 1024"),
        ('spending_cap = "2,50"', "an amount in dollars"),
        ('model = " "', "a model id"),
        ('python = "a\\u0000"', "a path in quotes"),
        ('sources = [{definitions = "a:TOOLS"}]', "tables such as {definitions"),
        ("Bell = false", "bell is given twice"),
        ('[keys]\nhelp = "hyper+x"', "keys such as ctrl+y"),
        ("spending_cap = nan", "an amount in dollars"),
        ('base_url = "localhost:8080"', "a URL such as"),
        ("tools = true", "must be a table"),
        ('[tools]\ntheme = "ink"', "Move theme above the first [table]"),
    ],
)
def test_a_bad_value_is_named_and_costs_only_that_setting(path, line, message):
    path.write_text(f"bell = false\n{line}\n")

    preferences = load(path)

    assert preferences.current == Settings(bell=False)
    assert [message in fault for fault in preferences.faults] == [True]


def test_a_file_is_checked_again_only_when_it_changes_and_a_damaged_cache_costs_nothing(path):
    path.write_text(CLEAN + 'other = "maybe"\n')
    first = load(path)
    (kept,) = (path.parent / "cache" / "checked").iterdir()
    stamp = kept.stat().st_ino

    assert (load(path).current, load(path).faults, kept.stat().st_ino) == (EXPECTED, first.faults, stamp)
    kept.write_text("{")
    assert (load(path).current, len(load(path).faults)) == (EXPECTED, 1)
    path.write_text("max_steps = 3")
    assert (load(path).current, load(path).faults) == (Settings(max_steps=3), [])


def test_saving_keeps_comments_leaves_flags_out_and_is_private(path):
    path.write_text('# mine\nModel = "opus"  # the big one\n\n[tools]\n# noisy\nthink = false\n')
    preferences = load(path, max_steps=7)
    prompt = 'Say """hi""" \\ \x1b\nthen "stop"'

    preferences.set("model", "haiku")
    preferences.set("system_prompt", prompt)
    preferences.set("keys", "g, home", entry="view.top")

    assert all(comment in path.read_text() for comment in ("# mine", "# the big one", "# noisy"))
    saved = Settings("claude-haiku-5-5", system_prompt=prompt, tools={"think": False}, keys={"view.top": "g,home"})
    assert load(path).current == saved
    assert preferences.current.max_steps == 7
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("text", "message"), [("model = opus\n", "line 1, column 9"), ("format = 2\n", "has format 2")]
)
def test_a_file_that_is_broken_or_newer_is_never_rewritten(path, text, message):
    path.write_text(text)
    preferences = load(path)

    with pytest.raises(ConfigError, match="holds for this run"):
        preferences.set("bell", "off")

    assert message in preferences.faults[0]
    assert (path.read_text(), preferences.current.bell) == (text, False)


def test_settings_of_format_1_still_open(path):
    shutil.copy(FIXTURES / "settings-1.toml", path)

    preferences = load(path)

    assert preferences.faults == []
    assert preferences.current == Settings(
        model="claude-opus-5-6",
        thinking=4096,
        max_output_tokens=8000,
        system_prompt="Be brief.\nUse metric units.",
        theme="paper",
        base_url="http://127.0.0.1:8080",
        max_steps=20,
        spending_cap=2.5,
        tool_timeout=30,
        think_first=True,
        agent_model="claude-haiku-5-5",
        agent_tools=True,
        bell=False,
        tools={"thinkingagent": True},
        servers={"sqlite": False},
        guidance={"think": "Check the rules."},
        keys={"settings": "f9"},
    )


def test_the_demo_takes_the_user_s_theme_and_reports_a_bad_setting(project):
    project.paths.settings.write_text('theme = "paper"\nmax_step = 3')
    heard = []

    with demo_workbench(project.paths, Launch()) as bench:
        bench.listen(heard.append)

    assert bench.settings.theme == "paper"
    assert ["Did you mean max_steps?" in alert.text for alert in heard] == [True]


async def test_a_save_applies_at_once_and_a_broken_one_keeps_the_last_good_values(project):
    bench = await project.open(watch=True)

    project.paths.settings.write_text("max_steps = 3\n")
    await until(lambda: bench.settings.max_steps == 3)
    project.write("../home/settings.toml", "max_steps = \n")
    await until(lambda: project.alerts)

    assert "not valid TOML" in project.alerts[0]
    assert bench.settings.max_steps == 3


@pytest.mark.parametrize(("line", "quoted"), [("bell =\xa0true", r"'bell =\xa0true'"), ("theme = “ink”", "“ink”")])
def test_a_syntax_error_quotes_its_line_with_invisible_characters_spelled_out(path, line, quoted):
    path.write_text(f"# mine\n{line}\n")

    assert quoted in load(path).faults[0]
