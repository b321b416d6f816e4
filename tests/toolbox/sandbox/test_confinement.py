import os
import socket
import subprocess
import sys

import pytest

from thinkchain_tui.toolbox.isolation import confined
from thinkchain_tui.toolbox.sandbox import proof
from thinkchain_tui.worker.confinement import seatbelt
from thinkchain_tui.worker.confinement.rules import Rules

REFUSED = ("PermissionError", "OSError")


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path, 'a')",
        "os.remove(path)",
        "os.truncate(path, 0)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine'); open('mine', 'w')",
        "os.symlink(path, 'mine'); open('mine', 'w')",
        "os.mkdir(path + '.new')",
        "subprocess.run(['rm', path], check=True, capture_output=True)",
    ],
)
async def test_a_file_outside_can_be_read_but_not_changed(site, attempt):
    (kept := site.top / "orders.csv").write_text("real")
    said = await site.run(f"path = {str(kept)!r}\nassert open(path).read() == 'real'\n{attempt}")
    assert said.startswith((*REFUSED, "subprocess.CalledProcessError"))
    assert kept.read_text() == "real"


async def test_the_real_project_cannot_be_written_by_its_own_path(site):
    real = site.write("shop.db")
    assert (await site.run(f"open({str(real)!r}, 'w')")).startswith(REFUSED)


@pytest.mark.parametrize(
    "name", ["user/.ssh/id_ed25519", "user/.aws/config", "user/.netrc", "user/thinkchain/.env", ".env"]
)
async def test_keys_cannot_be_read_unless_they_are_named(site, name):
    key = site.write(site.top / name, "KEY")
    site.write(site.home / "notes", "plain")
    assert (await site.run(f"open({str(key)!r})")).startswith(REFUSED)
    assert await site.run(f"print(open({str(site.home / 'notes')!r}).read())") == "plain"
    assert await site.run(f"print(open({str(key)!r}).read())", readable=(key,)) == "KEY"


async def test_keys_are_hidden_where_their_link_leads(site):
    key = site.write(site.top / "dotfiles/ssh/id_rsa")
    (site.home / ".ssh").symlink_to(key.parent)
    assert (await site.run(f"open({str(key)!r})")).startswith(REFUSED)


async def test_a_readable_path_is_in_the_run_s_home_and_stays_unwritable(site):
    folder = site.write(site.home / ".aws/config", "region").parent
    assert await site.run("print((Path.home() / '.aws/config').read_text())", readable=(folder,)) == "region"
    assert (await site.run("(Path.home() / '.aws/config').write_text('')", readable=(folder,))).startswith(REFUSED)


async def test_a_writable_path_is_written_for_real_inside_the_project_or_outside(site):
    inside, outside = site.write("out/old").parent, site.write(site.top / "out/old").parent
    await site.run(f"open('out/made', 'w'); open({str(outside / 'made')!r}, 'w')", writable=(inside, outside))
    assert (inside / "made").exists()
    assert (outside / "made").exists()


async def test_no_socket_reaches_this_machine_unless_the_network_is_allowed(site, monkeypatch):
    monkeypatch.chdir(site.top)
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind("database")
        local.listen()
        for attempt in (
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'.', {udp.getsockname()})",
            f"os.chdir({str(site.top)!r}); socket.socket(socket.AF_UNIX).connect('database')",
        ):
            assert (await site.run(attempt)).startswith(REFUSED)
            assert await site.run(attempt, network=True) == ""


async def test_one_port_can_be_opened_alone(site):
    with socket.create_server(("127.0.0.1", 0)) as ours, socket.create_server(("127.0.0.1", 0)) as other:
        ports = [ours.getsockname()[1]]
        assert await site.run(f"socket.create_connection({ours.getsockname()})", ports=ports) == ""
        assert (await site.run(f"socket.create_connection({other.getsockname()})", ports=ports)).startswith(REFUSED)
        assert (await site.run("socket.socket(type=socket.SOCK_DGRAM)", ports=ports)).startswith(REFUSED)


async def test_what_programs_commonly_need_still_works(site):
    script = """
import asyncio, multiprocessing, tempfile
asyncio.run(asyncio.sleep(0))
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map(abs, [-1]) == [1]
os.rename(tempfile.mkstemp()[1], "moved")
subprocess.run("echo x > /dev/null", shell=True, check=True)
"""
    assert await site.run(script) == ""


async def test_a_child_in_its_own_session_with_no_variables_ends_with_the_run(site):
    script = "print(subprocess.Popen(['/bin/sleep', '60'], start_new_session=True, env={}, stdout=-3, stderr=-3).pid)"
    state = subprocess.run(["ps", "-o", "stat=", "-p", await site.run(script)], capture_output=True, text=True)
    assert state.stdout.strip()[:1] in ("", "Z")


@pytest.mark.skipif(sys.platform != "linux", reason="Landlock is Linux's")
@pytest.mark.parametrize("version", [1, 3, 5])
def test_an_older_kernel_stops_the_same_things(tmp_path, version):
    (kept := tmp_path / "kept").write_text("real")
    script = f"""
import os, socket
from thinkchain_tui.worker.confinement import landlock
from thinkchain_tui.worker.isolation import confine
landlock._version = lambda: {version}
confine(dict(writable=[], hidden=[], readable=[], network=False, ports=[]))
for attempt in ["open('kept', 'w')", "os.truncate('kept', 0)", "socket.socket()", "socket.socket(socket.AF_UNIX)"]:
    try:
        eval(attempt)
        print(attempt)
    except OSError:
        pass
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout, kept.read_text()) == ("", "real")


async def test_the_proof_refuses_a_sandbox_that_holds_nothing(monkeypatch):
    await proof.prove()
    monkeypatch.setattr(proof, "confined", lambda words, rules, mark: confined(words, rules=None, mark=mark))
    with pytest.raises(proof.NoSandbox, match=r"a write outside its folders got through.*--no-sandbox"):
        await proof.prove()


def test_a_path_stays_a_path_in_seatbelt_s_profile():
    odd = '/a") (allow default) ("\\'
    rules = Rules(writable=[odd], hidden=["/k"], readable=[os.sep + "k/ok"], network=False, ports=[])
    lines = seatbelt.profile(rules).splitlines()
    assert '(allow file-write* (subpath "/a\\") (allow default) (\\"\\\\"))' in lines
    assert lines.index('(deny file-read-data (subpath "/k"))') < lines.index('(allow file-read-data (subpath "/k/ok"))')
