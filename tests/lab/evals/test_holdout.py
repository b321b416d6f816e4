"""`eval --split`, and the account that is kept of held-out tasks."""

import json
import random

import pytest

from tests.support.api import say
from tests.support.shop import GET, prompt_of
from thinkchain_tui import evaluate
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.holdout import LOST_ANYWAY, HoldoutUse
from thinkchain_tui.lab.report.comparison import Pair, Thresholds, compare
from thinkchain_tui.lab.report.statistics import Score

TASKS = {
    f"{word}-{number}": {"calls": ["get_order"], "stop": "first_call", "split": half, "tags": [word]}
    for half, word in {"train": "open", "test": "SECRET"}.items()
    for number in range(7)
}


def run(shop, *flags):
    return shop.project.invoke("eval", "--trust", "--yes", *flags)


def test_the_training_part_is_run_and_shown_alone(shop, api):
    shop.write(TASKS)
    api.otherwise = [say("No idea.")]

    report = evaluate("shop", project=shop.project.dir, trust=True, split="train")

    assert "open-0" in report.summary() and "SECRET" not in report.summary()
    assert sorted(map(prompt_of, api.requests)) == [f"open-{number}" for number in range(7)]


def test_no_form_of_the_held_out_report_and_nothing_stored_shows_its_tasks(shop, api):
    shop.write(TASKS)
    api.otherwise = lambda request: [say(f"You said {prompt_of(request)}.")]
    files = [shop.project.home / name for name in ("a.html", "a.xml", "a.md")]
    flags = [f"--{kind}={file}" for kind, file in zip(("html", "junit", "markdown"), files, strict=True)]

    done = run(shop, "--split", "test", "--json", *flags)

    assert all("SECRET" in prompt_of(request) for request in api.requests) and len(api.requests) == 7
    assert "7 runs: the task is held out" in done.stderr and "4 more uses" in done.stderr
    stored = list(shop.project.paths.state.rglob("*.jsonl"))
    assert stored and "SECRET" not in done.stdout + done.stderr + "".join(path.read_text() for path in files + stored)
    assert "kept no runs" in run(shop, "--regrade", json.loads(done.stdout)["id"]).stderr


def test_each_use_needs_stronger_evidence_until_none_is_left(shop, api):
    shop.write(TASKS)
    api.otherwise = [say("No idea.")]
    baseline = evaluate("shop", project=shop.project.dir, trust=True, split="test").header.id
    api.otherwise = GET

    def verdict():
        report = evaluate("shop", project=shop.project.dir, trust=True, split="test", against=baseline)
        return report.findings.variants[0].against.verdict

    assert [verdict() for _ in range(4)] == ["better", "inconclusive", "inconclusive", "inconclusive"]
    paid = len(api.requests)
    with pytest.raises(UserError, match=r"used 5 times.*thinkchain-tui draft"):
        verdict()
    assert len(api.requests) == paid


def test_an_estimate_is_no_use_and_neither_is_going_on(shop, api):
    shop.write(TASKS)
    api.otherwise = GET
    assert "7 held-out tasks can show" in shop.project.invoke("eval", "--trust", "--split", "test").stderr
    assert "spending cap" in run(shop, "--split", "test", "--max-cost", "0.001").stderr

    done = run(shop, "--continue", "--max-cost", "5")

    assert done.returncode == 0 and "4 more uses" in done.stdout and "SECRET" not in done.stdout
    assert "given 1 verdict before" in run(shop, "--split", "test").stdout


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["test", "--tag", "SECRET"], "only all together"),
        (["test", "--record"], "would show the held-out tasks"),
        (["train", "--task", "SECRET-1"], "leaves no task"),
    ],
)
def test_held_out_tasks_cannot_be_picked_or_recorded(shop, api, flags, said):
    shop.write(TASKS)
    assert said in run(shop, "--split", *flags).stderr and not api.requests


@pytest.mark.parametrize("use", [HoldoutUse(20, 1), HoldoutUse(50, 3), HoldoutUse(200, 1)], ids=str)
def test_a_gain_of_the_size_that_was_announced_is_shown_about_four_times_in_five(use):
    chance, gain, proved = random.Random(1), use.detectable_gain / 100, 0
    passed, failed = Score(1, 1), Score(0, 1)
    outcomes = [Pair(failed, passed), Pair(passed, failed), Pair(passed, passed)]
    weights = [gain + LOST_ANYWAY, LOST_ANYWAY, 1 - gain - 2 * LOST_ANYWAY]
    for _ in range(150):
        pairs = dict(enumerate(chance.choices(outcomes, weights, k=use.tasks)))
        proved += compare(pairs, Thresholds.of([pairs]).stricter(use.share)).verdict == "better"
    assert 0.75 <= proved / 150 <= 0.95
