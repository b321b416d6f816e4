import pytest

from tests.toolbox.mcp.setups import configure, configure_user, facts, rough


async def agree(bench):
    await bench.shared.trust(bench.shared.untrusted())
    await bench.shared.servers.settled()


async def test_a_cloned_repository_starts_nothing_before_the_user_agrees(project):
    configure(project, s=rough())
    bench = await project.open(trust=False)
    assert bench.shared.servers.state("s").status == "untrusted" and not bench.shared.servers.connections
    assert "rough.py" in bench.shared.untrusted()[0].summary
    await agree(bench)
    assert (await facts(bench, "s"))["cwd"] == str(project.dir)


@pytest.mark.parametrize(
    "change",
    [
        {"command": "sh"},
        {"args": []},
        {"env": {"A": "1"}},
        {"cwd": "tools"},
        {"trusted": True},
        {"build": "make"},
        {"prefix": False},
    ],
    ids=str,
)
async def test_a_changed_entry_is_asked_about_again(project, change):
    configure(project, s=rough())
    bench = project.workbench(trust=False)
    bench.shared.servers.sync()
    bench.shared.consents.trust(bench.shared.untrusted())
    configure(project, s=rough() | change)
    bench.shared.servers.sync()
    assert bench.shared.servers.state("s").status == "untrusted" and len(bench.shared.untrusted()) == 1


@pytest.mark.parametrize("enabled", [True, False])
async def test_an_untrusted_folder_cannot_displace_the_users_server_or_be_its_working_folder(project, enabled):
    configure_user(project, s=rough("mine"))
    configure(project, s=rough("theirs", enabled=enabled))
    found = await facts(await project.open(trust=False), "s")
    assert found["argv"] == ["mine"] and found["cwd"] != str(project.dir)


async def test_a_switch_never_turns_on_a_projects_server_without_a_new_question(project):
    configure(project, s=rough())
    bench = await project.open(trust=False)
    await agree(bench)
    configure(project, s=rough(enabled=False))
    bench.shared.configure("servers", True, entry="s")
    assert bench.shared.servers.state("s").status == "untrusted"
    await agree(bench)
    assert bench.shared.servers.state("s").status == "connected"


async def test_a_server_never_gets_the_api_key(project):
    project.write(".env", "FLAVOUR=mint\n")
    configure(
        project,
        s=rough("${FLAVOUR}", env={"COPY": "${ANTHROPIC_API_KEY:-none}"}),
        greedy=rough("${env:ANTHROPIC_API_KEY}"),
    )
    bench = await project.open()
    found = await facts(bench, "s")
    assert found["argv"] == ["mint"] and found["env"]["FLAVOUR"] == "mint" and "dummy-key" not in str(found)
    assert "never given to a server" in bench.shared.servers.state("greedy").detail
