"""The projects in examples/, each copied elsewhere and used as its README says."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
RECORDINGS = "evals/shop.recordings"


@pytest.fixture
def shop_agent(project, monkeypatch):
    shutil.copytree(EXAMPLES / "shop-agent", project.dir, dirs_exist_ok=True)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    return project


def recordings(folder):
    return {path.relative_to(folder): path.read_bytes() for path in (folder / RECORDINGS).rglob("*.json")}


def test_the_shop_agent_replays_with_no_key_and_no_packages(api, shop_agent):
    venv.create(shop_agent.dir / ".venv", symlinks=True)

    done = shop_agent.invoke("eval", "--trust", "--replay")

    assert (done.returncode, api.requests) == (0, []), done.stdout + done.stderr
    assert "4/4" in done.stdout


def test_the_shop_agent_s_replay_catches_a_change_to_a_tool(shop_agent):
    source = (shop_agent.dir / "shop.py").read_text()
    shop_agent.write("shop.py", source.replace('status="refunded", ', ""))

    done = shop_agent.invoke("eval", "--trust", "--replay", "--task", "broken-lamp")

    assert done.returncode == 1
    assert "the result of refund" in done.stdout


def test_the_shop_agent_s_script_makes_its_recordings(shop_agent, monkeypatch):
    shutil.rmtree(shop_agent.dir / RECORDINGS)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    subprocess.run([sys.executable, shop_agent.dir / "record.py"], check=True)

    assert recordings(shop_agent.dir) == recordings(EXAMPLES / "shop-agent")


async def test_the_returns_desk_records_a_refund(project):
    ledger = shutil.ignore_patterns("refunds.jsonl")
    shutil.copytree(EXAMPLES / "returns-desk", project.dir, dirs_exist_ok=True, ignore=ledger)
    bench = await project.open()
    refund = {"order_id": "1001", "amount": 68, "method": "card"}

    assert (await bench.call("refund", refund | {"order_id": "9"})).is_error
    await bench.call("refund", refund)

    order = await bench.call("look_up_order", {"order_id": "1001"})
    assert json.loads(order.content[0]["text"])["refunds"] == [refund]
