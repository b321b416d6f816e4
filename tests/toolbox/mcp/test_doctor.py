from tests.toolbox.mcp.setups import configure, rough
from thinkchain_tui.commands.diagnostics import examine


def faults_in(findings):
    return [(each.topic, each.text) for each in findings if each.verdict == "fault"]


async def test_a_sound_setup_has_no_fault_and_costs_nothing(project, api):
    configure(project, s=rough())
    findings = await examine(await project.open())
    assert {each.verdict for each in findings} == {"ok"} and not api.requests
    assert {each.topic for each in findings} == {"key", "endpoint", "settings", "tools", "servers", "sandbox"}


async def test_a_missing_key_is_a_fault(project, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_CONFIG_DIR"):
        monkeypatch.delenv(name)
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(project.home))
    assert faults_in(await examine(await project.open())) == [("key", "No API key was found.")]


def test_every_fault_comes_with_a_remedy_and_no_secret_is_printed(project, api, monkeypatch):
    api.close()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hunter2-key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url.replace("//", "//me:hunter2@"))
    (project.home / "settings.toml").write_text('max_steps = "many"\n')
    project.tool("draft", "return (")
    configure(project, shop=rough("crash", "--password", "hunter2-word", env={"SHOP_TOKEN": "hunter2-token"}))
    done = project.invoke("doctor", "--trust")
    assert done.returncode == 1 and "hunter2" not in done.stdout + done.stderr
    topics = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAULT")]
    assert topics == ["endpoint", "settings", "tools", "servers"]
    for words in ("Check the network", "max_steps must be", "Fix or remove tools/draft.py", "has expired", "4 faults"):
        assert words in done.stdout
