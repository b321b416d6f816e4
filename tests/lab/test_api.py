import subprocess
import sys

import pytest

from tests.support.shop import REFUND, REFUNDS, follow
from thinkchain_tui import UserError, evaluate, evaluate_async


@pytest.fixture
def suite(shop, api):
    shop.write({"good": REFUNDS | {"tags": ["sound"]}, "bad": {"never": ["refund"]}})
    api.otherwise = lambda request: follow(request, REFUND)
    return {"suite": "evals/shop.toml", "project": shop.project.dir, "trust": True}


def test_a_suite_runs_from_python_without_the_screen(suite):
    code = "import sys, thinkchain_tui\nreport = thinkchain_tui.evaluate('shop', repeats=2, trust=True, max_cost=2)\n"
    code += "print(report.passed, 'textual' in sys.modules, len(report.runs), report.summary())"
    done = subprocess.run([sys.executable, "-c", code], cwd=suite["project"] / "evals", capture_output=True, text=True)
    assert done.stdout.startswith("False False 4") and "bad" in done.stdout, done.stderr


async def test_it_works_on_a_running_loop_and_compares_with_an_earlier_report(suite, api):
    first = await evaluate_async(**suite, tags="sound", model="haiku")
    assert first.passed and "haiku" in api.requests[0].body["model"]
    second = evaluate(**suite, tasks=["good"], against=first.header.id)
    assert second.passed and second.earlier.header.id == first.header.id


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"trust": False}, UserError, "trust=True"),
        ({"suite": "absent"}, UserError, "no suite called absent"),
        ({"repeats": 0}, ValueError, "repeats must be"),
        ({"max_cost": 0}, ValueError, "max_cost"),
        ({"repeat": 3}, TypeError, "no option repeat"),
    ],
)
async def test_a_bad_call_is_refused_before_any_request(suite, api, options, error, words):
    with pytest.raises(error, match=words):
        await evaluate_async(**suite | options)
    assert not api.requests
