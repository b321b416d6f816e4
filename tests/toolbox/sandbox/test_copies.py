import asyncio
import os
import random
import shutil
import subprocess

import pytest

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.sandbox import mirror, original
from thinkchain_tui.toolbox.sandbox.mirror import Mirror
from thinkchain_tui.toolbox.sandbox.original import Original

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
    for path in ("node_modules/left-pad/index.js", ".venv/pyvenv.cfg", "../shared/rates"):
        real = site.write(path).resolve()
        assert await site.run(f"print(os.path.realpath({path!r}))") == str(real)
        await site.sandbox.__aexit__()
        await site.sandbox.__aenter__()


async def test_a_run_can_commit_and_the_real_repository_is_untouched(site):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    site.write("file")
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        subprocess.run([*git, *words], cwd=site.project, check=True, capture_output=True)
    before = Original.at(site.project).listings
    script = (
        f"subprocess.run({[*git, 'commit', '-q', '--allow-empty', '-m', 'second']})\nos.system('git log --format=%s')"
    )
    assert await site.run(script) == "second\nfirst"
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
