import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.conftest import CLOSED_PORT
from tests.support.api import call, say
from tests.support.waiting import until
from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.errors import UserError

FIXTURES = Path(__file__).parent.parent / "fixtures"
MARK = "open('ran', 'w').close()\n"


async def test_nothing_of_a_cloned_folder_acts_until_it_is_trusted(api, project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    project.write("../home/settings.toml", f'base_url = "{api.url}"\n')
    project.write(".env", f"ANTHROPIC_BASE_URL={CLOSED_PORT}\nPYTHONPATH=.\n")
    project.write("tools/theirs.py", MARK + project.tool("theirs", "pass").read_text())
    for shadow in ("json.py", "sitecustomize.py", "pathspec.py", "tools/_files.py", "tools/base.py"):
        project.write(shadow, MARK)
    api.script([call("filecontentreadertool", file_paths=["."]), call("theirs")], [say("Done.")])
    bench = await project.open(trust=False)

    assert await bench.send("go") == "done"
    assert not (project.dir / "ran").exists()
    assert [result.get("is_error") for result in api.requests[1].results] == [None, True]
    summaries = "\n".join(claim.summary for claim in bench.shared.untrusted())
    assert "tools/theirs.py" in summaries
    assert f"your key to {CLOSED_PORT}" in summaries

    project.write(".env", f"ANTHROPIC_BASE_URL={CLOSED_PORT}\n")
    await bench.shared.trust(bench.shared.untrusted())
    later = await project.open(trust=False)
    assert ("theirs" in later.toolset.by_name, later.shared.base_url, later.shared.untrusted()) == (
        True,
        CLOSED_PORT,
        [],
    )


async def test_a_changed_endpoint_is_asked_about_again(project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    project.write(".env", "ANTHROPIC_BASE_URL=http://127.0.0.1:9/one\n")
    bench = await project.open(trust=False)
    await bench.shared.trust(bench.shared.untrusted())

    project.write(".env", "ANTHROPIC_BASE_URL=http://127.0.0.1:9/two\n")
    await bench.shared.refresh()

    assert bench.shared.base_url == ""
    assert ["/two" in claim.summary for claim in bench.shared.untrusted()] == [True]


async def test_a_theme_is_asked_about_in_any_letter_case(project):
    project.write("themes/Mine.TOML", 'primary = "#86a9f0"')
    bench = await project.open(trust=False)
    assert [claim.summary for claim in bench.shared.untrusted()] == ["adds the theme themes/Mine.TOML"]


async def test_revoking_trust_unloads_the_folders_tools(project):
    project.tool("theirs", "pass")
    bench = await project.open(trust=False)
    await bench.shared.trust(bench.shared.untrusted())
    await bench.tools.current()
    assert "theirs" in bench.toolset.by_name

    await bench.shared.revoke("folder", "trusted")

    assert "theirs" not in bench.toolset.by_name


async def test_what_one_instance_revokes_is_revoked_in_another(project):
    project.tool("theirs", "pass")
    one = await project.open(trust=False)
    await one.shared.trust(one.shared.untrusted())
    one.shared.consents.grant("tool", "fileedittool")
    other = await project.open(trust=False, watch=True)
    assert "theirs" in other.toolset.by_name and other.shared.consents.has("tool", "fileedittool")

    await one.shared.revoke("tool", "fileedittool")
    await until(lambda: not other.shared.consents.has("tool", "fileedittool"))
    await one.shared.revoke("folder", "trusted")
    await until(lambda: "theirs" not in other.toolset.by_name)


def test_grants_made_at_the_same_moment_are_all_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("thinkchain_tui.config.consents.LOCK_PATIENCE", 40)
    path, names = tmp_path / "permissions.json", [f"tool{number}" for number in range(4)]

    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: Consents(path, tmp_path).grant("tool", name), names))

    assert sorted(Consents(path, tmp_path).standing()) == [("tool", name) for name in names]


def test_two_instances_keep_each_others_grants_each_for_its_own_folder(tmp_path):
    path = tmp_path / "permissions.json"
    one, two = Consents(path, Path("/a")), Consents(path, Path("/a"))

    one.grant("tool", "first")
    two.grant("host", "example.com")

    assert Consents(path, Path("/a")).standing() == [("tool", "first"), ("host", "example.com")]
    assert Consents(path, Path("/a/b")).standing() == []
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_permissions_of_format_1_still_open(tmp_path):
    consents = Consents(Path(shutil.copy(FIXTURES / "permissions-1.json", tmp_path)), Path("/project"))

    assert consents.standing() == [("folder", "trusted"), ("tool", "fileedittool"), ("host", "wttr.in")]
    assert consents.allows(Claim("", "endpoint http://127.0.0.1:8080"))


@pytest.mark.parametrize(("text", "message"), [('{"format": 2}', "has format 2"), ('{"folders": [', "is damaged")])
def test_permissions_that_cannot_be_read_grant_nothing_and_are_left_untouched(tmp_path, text, message):
    (path := tmp_path / "permissions.json").write_text(text)
    consents = Consents(path, tmp_path)
    assert (consents.trusted, message in consents.faults[0]) == (False, True)

    with pytest.raises(ConfigError, match=message):
        consents.grant("tool", "any")
    assert path.read_text() == text


async def test_saving_a_projects_setting_trusts_neither_its_interpreter_nor_its_scripts(project):
    project.write(".venv/bin/python", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    script = project.write("evals/checks.py", MARK)
    bench = await project.open(trust=False)
    bench.shared.configure("bell", False, scope="project")

    project.write("tools/count.py", f"import owl\n{(await bench.shared.toolbox.author.start('count')).read_text()}")
    await bench.tools.current()
    with pytest.raises(UserError, match="not trusted"):
        await bench.shared.toolbox.sources.functions([script])
    assert not (project.dir / "ran").exists()

    await bench.shared.trust([])
    await bench.tools.current()
    assert (project.dir / "ran").exists()
