import asyncio
import json
import os
import re
import threading

import pytest
from PIL import Image

from tests.lab.conftest import shown
from tests.support.api import Reply, call, raw_call, say, think
from tests.support.commands import perform
from tests.support.person import ScriptedPerson
from tests.support.rules import Refusal
from tests.support.waiting import until
from thinkchain_tui.core.journal.records import Options, Trial
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.prompt_files import read_prompts
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import TaskOutline
from thinkchain_tui.lab.run.variants import Variant, varied
from thinkchain_tui.lab.trials.samples import STEP, report_of
from thinkchain_tui.lab.trials.tally import Tally, arguments_of

AT_ONCE = 4


def stored(samples):
    return report_of(Trial("reply", Options("model", 0), (), tuple(samples)))


def saved_trials(bench):
    return [entry.record for entry in bench.conversation.tree.entries.values() if isinstance(entry.record, Trial)]


async def test_a_trial_sorts_every_outcome_runs_nothing_and_sends_only_todays_definitions(talked, project, api):
    project.tool("mine", "open('ran', 'w')", "Sharper.")
    api.script(
        *[[think("Why."), call("mine", text="a")]] * 3,
        [call("first")],
        [say("No need.")],
        [call("mine", text=5)],
        [raw_call("mine", "{broken")],
        [call("unheard_of")],
        Refusal("down"),
        Reply([think("Cut")], stop="max_tokens"),
    )
    report = shown(await perform(talked, "trials", "10 2"))

    for row in ("mine | 3/9 (12–65%)", "cut short | 1/9", "no tool | 1/9", "invalid arguments | 3/9", "counted | 1"):
        assert row in report
    assert (project.dir / "runs").read_text() == "x" and not (project.dir / "ran").exists()
    sent = json.dumps(api.requests[-1].body)
    assert len(api.requests) == 13 and "Sharper." in sent and "Vague." not in sent and "Look." not in sent
    assert "Earlier thinking was left out" in report
    (trial,) = saved_trials(talked)
    assert [each["thinking"] for each in trial.samples if each["choice"] == "mine"] == ["Why."] * 3
    assert trial.usage.output == 900


async def test_a_trial_keeps_the_turn_s_thinking_while_it_is_valid(talked, api):
    api.otherwise = [call("mine")]
    report = shown(await perform(talked, "trials", "2 2"))
    assert api.requests[-1].body == api.requests[1].body and "Look." in str(api.requests[-1].body)
    assert "left out" not in report


async def test_trials_of_one_step_are_compared_across_a_retry_and_a_restart(talked, project, api):
    api.otherwise = [call("first")]
    await perform(talked, "trials", "5 2")
    api.script([say("Retried.")])
    await perform(talked, "retry", "2")
    await talked.close()
    bench = await project.open(resume="")

    api.script([call("mine")])
    assert "not significant" in shown(await perform(bench, "trials", "5 2"))
    api.otherwise = [call("mine")]
    assert "mine went from 1/5 to 9/9. That is significant" in shown(await perform(bench, "trials", "9 2"))
    assert "went from" not in shown(await perform(bench, "trials", "1 1"))


async def test_a_thought_written_with_a_tool_is_no_choice(talked, api):
    talked.shared.configure("tools", True, entry="think")
    api.script([think("Hm."), call("think", thought="Aha.")], [call("mine")])
    assert "mine | 1/1" in shown(await perform(talked, "trials", "1"))
    assert saved_trials(talked)[0].samples[0]["thinking"] == "Hm.\n\nAha."


async def test_a_stopped_trial_is_saved_and_never_had_more_than_a_few_requests_open(talked, api):
    held = threading.Event()
    api.script([call("mine")])
    api.otherwise = [think("Slow."), held]
    trial = asyncio.create_task(perform(talked, "trials", "50"))
    await until(lambda: len(api.requests) == 3 + 1 + AT_ONCE)
    talked.conversation.cancel()
    assert "stopped after 1 of 50" in shown(await trial)
    held.set()
    assert len(api.requests) == 3 + 1 + AT_ONCE and len(saved_trials(talked)[0].samples) == 1


async def test_a_trial_asks_first_keeps_to_the_cap_and_gives_up_on_a_dead_endpoint(talked, project, api):
    await talked.close()
    asking = await project.open(resume="", yes=False, person=ScriptedPerson())
    with pytest.raises(UserError, match="no request was sent"):
        await perform(asking, "trials", "10")
    assert "10 requests, about $0.030" in asking.shared.user_prompts.asked[0].text and len(api.requests) == 3
    for argument in ("0", "201", "ten", "1 2 3"):
        with pytest.raises(UserError, match="N from 1 to 200"):
            await perform(asking, "trials", argument)
    await asking.close()

    bench = await project.open(resume="", spending_cap=0.02)
    await perform(bench, "trials", "100")
    assert "requests failed" in bench.conversation.transcript.items[-1].text and len(api.requests) <= 3 + 3 + AT_ONCE
    api.otherwise = [call("mine")]
    await perform(bench, "trials", "100")
    assert "spending cap" in bench.conversation.transcript.items[-1].text
    assert len(saved_trials(bench)[-1].samples) == 3 and bench.conversation.tree.spent.cost <= 0.02


def test_an_image_in_a_trial_is_quoted_by_its_pixels_and_not_by_its_bytes(project, api):
    Image.frombytes("RGB", (600, 600), os.urandom(600 * 600 * 3)).save(project.dir / "noise.png")
    project.write("prompts.toml", 'samples = 10\n[[prompt]]\ntext = "See @noise.png"\nexpect = []')
    project.write("thinkchain.toml", "builtin_tools = false")

    quote = re.search(r"10 requests, about \$([\d.]+)", project.invoke("trials", "prompts.toml", "--trust").stderr)

    assert 0.05 < float(quote[1]) < 0.1 and not api.requests


def test_the_shell_tries_a_file_of_prompts_in_every_variant(project, api):
    def choose(request):
        if not request.tools:
            return [say("ANALYSIS")]
        return [call("mine")] if "ANALYSIS" in str(request.messages) else [say("No.")]

    api.otherwise = choose
    project.tool("mine", "open('ran', 'w')")
    project.write("prompts.toml", 'samples = 2\npass_rate = 0.9\n[[prompt]]\ntext = "Do it."\nexpect = "mine"\n')
    axes = ("--vary", "think-first=on,off", "--vary", "model=sonnet,haiku", "--vary", "think=off")
    done = project.invoke("trials", "prompts.toml", *axes, "--trust", "--yes", "--json")

    results = json.loads(done.stdout)["results"]
    assert [(each["model"], each["chosen"]) for each in results] == [
        ("claude-sonnet-5-6", 2), ("claude-haiku-5-5", 2), ("claude-sonnet-5-6", 0), ("claude-haiku-5-5", 0),
    ]  # fmt: skip
    assert results[1]["variant"] == {"think-first": "on", "model": "haiku", "think": "off"}
    assert (results[1]["expected"], results[1]["effort"]) == (["mine"], "high")
    assert "No difference: mine was 2/2" in done.stderr and "mine went from 2/2 to 0/2. That is not sig" in done.stderr
    assert done.returncode == 1 and not (project.dir / "ran").exists()
    assert len(api.requests) == 12 and not any("think" in request.tools for request in api.requests)
    assert json.loads(next((project.paths.state / "trials").iterdir()).read_text())["results"] == results


def test_the_shell_says_why_requests_failed(project, api):
    api.otherwise = Refusal("Not for you.", 403, "permission_error")
    project.write("prompts.toml", 'format = 1\nsamples = 2\n[[prompt]]\ntext = "Hello."\nexpect = []\n')

    done = project.invoke("trials", "prompts.toml", "--yes", "--vary", "effort=low,low")

    # One line for each variant, even where two are alike.
    assert done.returncode == 1 and done.stdout.count("failed: The API refused the request (403): Not for you.") == 2


def test_the_shell_gives_every_row_of_a_trial_that_stops_short(project, api):
    api.otherwise = Refusal("Not for you.", 403, "permission_error")
    prompts = [f"Prompt {number}." for number in range(20)]
    project.write(
        "p.toml", "samples = 1\n" + "".join(f'[[prompt]]\ntext = "{each}"\nexpect = []\n' for each in prompts)
    )

    done = project.invoke("trials", "p.toml", "--yes", "--json")

    results = json.loads(done.stdout)["results"]
    assert done.returncode == 1 and [each["prompt"] for each in results] == prompts
    assert (results[-1]["samples"], results[-1]["passed"]) == ([], False)
    assert done.stderr.count("stopped after 0 of 1 sample") == sum(not each["samples"] for each in results)


async def test_a_bad_prompt_file_or_axis_names_the_cause(project):
    bench = await project.open()
    for text, complaint in {
        "": "there is no prompt",
        '[[prompt]]\ntext = "a"': "prompt 1: expect is missing",
        '[[prompt]]\ntext = "a"\nexpect = "thinc"': "Did you mean think",
        '[[prompt]]\ntext = "a"\nexpect = "none"\nsamples = 3': "samples is not a known key",
        'samples = 0\n[[prompt]]\ntext = "a"\nexpect = "none"': "samples must be a number from 1 to 200",
    }.items():
        with pytest.raises(UserError, match=complaint):
            read_prompts(bench.shared, project.write("prompts.toml", text))
    for axes, complaint in {("effort",): "NAME=VALUE", ("x=1",): "Cannot vary x", ("effort=low",) * 2: "same"}.items():
        with pytest.raises(UserError, match=complaint):
            varied([Variant()], axes, bench.toolset)


def test_argument_values_are_tallied_with_those_that_varied_first():
    inputs = [{"unit": "m", "id": 1}, {"unit": "m", "id": 1}, {"unit": "m", "id": "1"}, {"unit": "m"}]
    tally = Tally(stored([{"choice": "mine", "calls": [{"name": "mine", "input": each}]} for each in inputs]).runs)
    assert arguments_of(tally) == [("mine", "id"), ("mine", "unit")]
    assert tally.values("mine", "id") == '1 ×2, "1" ×1, left out ×1'


def test_neither_refusals_nor_failed_requests_help_a_choice_to_its_pass_rate():
    def passes(samples, rate):
        report = Report.unsaved("prompts", [TaskOutline(STEP, pass_rate=rate)], repeats=10)
        report.results = stored(samples).results
        return report.passed

    chosen, down = {"choice": "mine"}, {"problem": "Down."}
    refused = {"choice": "", "problem": "The reply stopped with refusal."}  # as earlier releases saved it
    assert Tally(stored([chosen] * 6 + [refused] * 4).runs).share("mine") == "6/10"
    assert passes([chosen] * 6 + [down] * 4, 0.6) and not passes([chosen] * 6 + [down] * 4, 0.61)
    assert not passes([chosen] * 5 + [down] * 5, 0) and not passes([chosen] * 9, 0)
