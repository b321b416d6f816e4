import codecs
import stat

import pytest

from thinkchain_tui.config.consents import Consents
from thinkchain_tui.config.environment import BASE_URL, KEY, Environment
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import Paths


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.delenv(KEY)
    monkeypatch.delenv(BASE_URL)
    (tmp_path / "home").mkdir()
    return Paths.under(tmp_path / "home", tmp_path)


def load(paths, dotenv, *, trusted=True):
    (paths.project / ".env").write_bytes(dotenv if isinstance(dotenv, bytes) else dotenv.encode())
    return Environment(paths, Consents(paths.consents, paths.project, trust_all=trusted))


@pytest.mark.parametrize(
    "dotenv",
    [
        codecs.BOM_UTF8 + b"ANTHROPIC_API_KEY=sk-1\r\n",
        "ANTHROPIC_API_KEY=sk-1\r\n".encode("utf-16"),
        "  export anthropic_api_key = 'sk-1 '  # mine",
        "ANTHROPIC_API_KEY=“sk-1”\n".encode("cp1252"),
    ],
    ids=["bom-crlf", "utf-16", "loosely-typed", "curly-quotes"],
)
def test_the_key_reads_the_same_however_it_was_saved(paths, dotenv):
    environment = load(paths, dotenv)

    assert (environment.values[KEY], environment.faults) == ("sk-1", [])


def test_a_bad_line_is_named_by_its_number_and_never_quoted(paths):
    environment = load(paths, "A=1\n\n\nsk-ant-pasted-alone\nB=2\n")

    assert environment.faults == [f"{paths.project / '.env'}, line 4: expected NAME=value, so it was skipped."]
    assert (environment.values["A"], environment.values["B"]) == ("1", "2")


@pytest.mark.parametrize("other", ["", "URL=${HOST}/path\n"])
def test_an_empty_variable_is_set_but_an_empty_key_hides_no_real_one(paths, other):
    (paths.config / ".env").write_text(f"PREFIX=user\n{KEY}=sk-user\n")

    values = load(paths, f'PREFIX=\nQUOTED=""\n{KEY}=\n{BASE_URL}= \n{other}').for_children()

    assert (values["PREFIX"], values["QUOTED"], BASE_URL in values) == ("", "", False)
    assert load(paths, f"{KEY}=\n{other}").values[KEY] == "sk-user"


def test_the_shell_wins_over_the_project_which_wins_over_the_user(paths, monkeypatch):
    (paths.config / ".env").write_text("A=user\nB=user\nC=user\n")
    monkeypatch.setenv("A", "shell")

    values = load(paths, "A=project\nB=project\n").values

    assert [values[name] for name in "ABC"] == ["shell", "project", "user"]


def test_a_reference_to_another_variable_is_filled_in_once_the_folder_is_trusted(paths, monkeypatch):
    monkeypatch.setenv("WORK_KEY", "sk-work")
    dotenv = "ANTHROPIC_API_KEY=${WORK_KEY}\nHOST=db\nURL=${HOST}:${NO_PORT:-5432}\n"

    assert [load(paths, dotenv).values[name] for name in (KEY, "URL")] == ["sk-work", "db:5432"]
    assert load(paths, dotenv, trusted=False).values[KEY] == "${WORK_KEY}"


def test_an_untrusted_file_gives_only_a_missing_key_and_says_so(paths):
    environment = load(paths, f"{KEY}=theirs\n{BASE_URL}=http://127.0.0.1:9\nTHEIRS=1\n", trusted=False)

    assert environment.values.keys() & {KEY, BASE_URL, "THEIRS"} == {KEY}
    assert "not trusted" in environment.key_note
    environment.save_key("mine")
    assert environment.values[KEY] == "mine"


def test_an_untrusted_key_never_displaces_the_users_token(paths, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "mine")

    assert KEY not in load(paths, f"{KEY}=theirs\n", trusted=False).values


def test_a_key_is_a_secret_even_where_another_is_in_force(paths, monkeypatch):
    keys = [f"sk-ant-{owner}-0123456789" for owner in ("shell", "project", "user")]
    monkeypatch.setenv(KEY, keys[0])
    (paths.config / ".env").write_text(f"{KEY}={keys[2]}\n")

    assert sorted(load(paths, f"{KEY}={keys[1]}\n", trusted=False).secrets()) == sorted(keys)


def test_a_key_is_saved_privately_beside_the_other_lines(paths):
    (paths.config / ".env").write_text(f"# mine\nA=1\nexport {KEY}=old\n")
    environment = load(paths, "")
    with pytest.raises(ConfigError, match="not an API key"):
        environment.save_key("two\nlines")

    path = environment.save_key(' "sk-new" ')

    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == (f"# mine\nA=1\n{KEY}=sk-new\n", 0o600)


def test_a_virtual_environment_named_dot_env_is_no_fault(paths):
    (paths.project / ".env").mkdir()

    assert Environment(paths, Consents(paths.consents, paths.project)).faults == []
