import asyncio
import mmap
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.sandbox import mirror, original
from thinkchain_tui.toolbox.sandbox.mirror import Mirror
from thinkchain_tui.toolbox.sandbox.original import Original
from thinkchain_tui.toolbox.sandbox.sandbox import Sandbox

APPEND = """
import tempfile
for path in [Path("shop.db"), Path.home() / "notes", Path(tempfile.gettempdir(), "scratch")]:
    with path.open("a") as file:
        file.write("+")
    print(path.read_text(), end=" ")
"""


async def test_each_run_starts_from_the_project_as_it_was_with_an_empty_home(site):
    real = site.write("shop.db")
    assert await site.run(APPEND) == "real+ + +"
    real.write_text("saved meanwhile")
    assert await asyncio.gather(*(site.run(APPEND) for _ in range(3))) == ["real+ + +"] * 3
    assert real.read_text() == "saved meanwhile"
    assert not (site.home / "notes").exists()


async def test_a_run_s_changes_are_diffs_by_relative_path(site):
    start = site.write("start/ledger", "opening\n").parent
    site.write("start/old/note", "gone\n")
    site.write("start/same", "same\n")
    script = f"""
open("ledger", "a").write("refund\\n")
open("same", "w").write("same\\n")
subprocess.run(["rm", "-r", "old"])
os.makedirs("__pycache__"); open("__pycache__/x.pyc", "w")
open(Path("../files{site.project}/shop.db"), "wb").write(bytes(3))
"""
    assert await site.run(script, start) == ""
    assert site.changes == {
        "ledger": "@@ -1 +1,2 @@\n opening\n+refund",
        "old/note": "@@ -1 +0,0 @@\n-gone",
        "<project>/shop.db": "A binary file was made: 0 bytes before, 3 after.",
    }


async def test_a_diff_shows_no_key_and_no_line_of_a_file_of_secrets(site):
    site.write("credentials.json", '{"refresh": "old"}')
    site.write("deploy", "for the shop\n-----BEGIN PRIVATE KEY-----\nMADEUPMADEUPMADEUP\n-----END PRIVATE KEY-----\n")
    await site.run("os.remove('deploy'); open('credentials.json', 'w').write('new')")
    assert site.changes == {
        "credentials.json": "A file that may hold secrets was changed.",
        "deploy": "@@ -1,2 +0,0 @@\n-for the shop\n-[redacted]",
    }


@pytest.mark.parametrize("place", ["Path('other')", "Path.home()"])
async def test_a_write_through_a_hard_link_is_shown_and_put_back_in_a_large_project(site, monkeypatch, place):
    monkeypatch.setattr(mirror, "SCANNED_WHOLE", 0)
    site.write("data/rows")
    site.write("other/file")
    script = (
        f"os.link('data/rows', {place} / 'twin'); open({place} / 'twin', 'a').write('+'); print(*open('data/rows'))"
    )
    assert [await site.run(script) for _ in range(3)] == ["real+"] * 3
    assert "data/rows" in site.changes


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a tmpfs")
@pytest.mark.parametrize("compared_whole", [0, 1000], ids=["watched", "compared"])
async def test_a_write_through_mmap_is_put_back_where_it_changes_no_time(monkeypatch, compared_whole):
    monkeypatch.setattr(mirror, "COMPARED_WHOLE", compared_whole)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as top:
        (source := Path(top, "original")).mkdir()
        (source / "counts").write_text("1")
        copy = await Mirror(Path(top, "copy"), Original.at(source)).fill()
        with (copy.path / "counts").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[0] += 1
        copy.restore(copy.changed())
        assert ((copy.path / "counts").read_text(), copy.changed()) == ("1", [])
        copy.close()


async def test_a_project_that_is_reached_by_a_link_is_the_copy_by_that_name_too(site, monkeypatch):
    real = site.write("shop.db")
    (alias := site.top / "alias").symlink_to(site.project)
    (site.project / "current").symlink_to(alias / "shop.db")
    monkeypatch.setenv("PWD", str(alias))
    monkeypatch.setenv("DATABASE", str(alias / "shop.db"))
    script = "for name in [os.environ['DATABASE'], 'current']: open(name, 'a').write('+')\nprint(*open('shop.db'))"
    assert (await site.run(script), real.read_text()) == ("real++", "real")


@pytest.mark.parametrize("named", ["alias", "alias/rows"])
async def test_a_writable_path_may_be_named_by_way_of_a_link(site, named):
    real = site.write("data/rows")
    (site.project / "alias").symlink_to("data")
    await site.run(
        "for top in ['alias', 'data']: open(top + '/rows', 'a').write('+')", writable=(site.project / named,)
    )
    assert real.read_text() == "real++"


async def test_a_project_that_is_the_home_folder_has_the_user_s_tools_and_only_the_keys_that_are_named(site):
    site.project = site.home
    named, *_ = (site.write(name) for name in (".aws/config", ".aws/credentials", "thinkchain/tools/words"))
    site.write("thinkchain/.env")
    site.sandbox = Sandbox(Paths.under(site.home / "thinkchain", site.home), lambda: dict(os.environ))
    script = (
        "print(*open('.aws/config'), *open('thinkchain/tools/words'), os.listdir('.aws'), os.listdir('thinkchain'))"
    )
    async with site.sandbox:
        assert await site.run(script, readable=(named,)) == "real real ['config'] ['tools']"


@pytest.mark.parametrize("place", ["tmp", "/dev/shm"])
async def test_runs_are_kept_out_of_the_project_and_of_shared_memory_whatever_tmpdir_says(site, monkeypatch, place):
    site.write("tmp/file")
    monkeypatch.setattr("tempfile.tempdir", str(site.project / place))
    folder = Path(await site.run("print(os.getcwd())"))
    assert folder.is_dir() and not folder.is_relative_to(site.project / place)


async def test_links_lead_into_the_run_s_copies_and_loops_are_not_followed(site):
    start = site.write("start/ledger").parent
    data, outside = site.write("data/rows"), site.write(site.top / "outside")
    links = {
        "near": "ledger",
        "whole": start / "ledger",
        "up": "..",
        "here": ".",
        "data": "../data",
        "far": "../../outside",
    }
    for name, target in (links | {"dangling": "nowhere"}).items():
        (start / name).symlink_to(target)
    script = """
for name in ["near", "whole", "here/ledger", "data/rows", "up/data/rows"]:
    open(name, "a").write("+")
print(*(open(name).read() for name in ["ledger", "data/rows", "far"]), os.readlink("dangling"))
"""
    assert await site.run(script, start) == "real+++ real++ real nowhere"
    assert [path.read_text() for path in (start / "ledger", data, outside)] == ["real"] * 3


async def test_installed_packages_and_neighbours_are_read_where_they_are(site):
    for path in ("node_modules/left-pad/index.js", ".venv/pyvenv.cfg", "../common/rates"):
        real = site.write(path).resolve()
        assert await site.run(f"print(os.path.realpath({path!r}))") == str(real)
        await site.sandbox.__aexit__()
        await site.sandbox.__aenter__()


async def test_a_run_can_commit_and_the_real_repository_is_untouched(site):
    site.write(site.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    site.write("file")
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        subprocess.run(["git", *words], cwd=site.project, check=True, capture_output=True)
    before = Original.at(site.project).listings
    script = "os.system('git commit -q --allow-empty -m second && git log --format=%an:%s')"
    assert await site.run(script) == "Test:second\nTest:first"
    assert Original.at(site.project).listings == before


async def test_a_project_past_the_limit_is_refused_until_its_data_is_named(site, monkeypatch):
    monkeypatch.setattr(original, "MOST_BYTES", 100)
    data = site.write("data/rows", "x" * 101).parent
    with pytest.raises(UserError, match=r"too large.*`readable`"):
        await site.run("")
    assert await site.run("print(len(open('data/rows').read()))", readable=(data,)) == "101"


def contents(top):
    return {
        str(path.relative_to(top)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in top.rglob("*")
    }


def meddle(top, chance):
    paths = sorted(top.rglob("*"))
    path, folder = chance.choice(paths), chance.choice([top, *(each for each in paths if each.is_dir())])
    match chance.randrange(7):
        case 0 if path.is_file():  # with its size and time as they were
            before = path.stat()
            path.write_bytes(b"!" * before.st_size)
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        case 1:
            mirror.remove(path)
        case 2 if not folder.is_relative_to(path) and not path.is_symlink():
            path.rename(folder / f"moved{chance.random()}")
        case 3:
            (folder / f"new{chance.random()}/deep").mkdir(parents=True)
        case 4 if not path.is_symlink():
            path.chmod(0o700)
        case 5 if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
            path.mkdir()
        case 6:
            mirror.remove(path)
            path.symlink_to("nowhere")


@pytest.mark.parametrize("scanned_whole", [0, 1000], ids=["watched", "scanned"])
async def test_whatever_a_run_does_its_copy_is_put_back(tmp_path, monkeypatch, scanned_whole):
    monkeypatch.setattr(mirror, "SCANNED_WHOLE", scanned_whole)
    for number in range(27):
        (path := tmp_path / "original" / f"{number // 9}/{number // 3}/{number}").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(str(number))
    copy, chance = await Mirror(tmp_path / "copy", Original.at(tmp_path / "original")).fill(), random.Random(1)
    for _ in range(80):
        await asyncio.sleep(0.005)  # a tick of the file system's clock
        for _ in range(chance.randint(1, 2)):
            meddle(copy.path, chance)
        copy.restore(copy.changed())
        assert contents(copy.path) == contents(tmp_path / "original")
        assert not copy.changed()
    copy.close()
