"""A sample as journals and `trials --json` hold it. Everywhere else it is a run of a report."""

from thinkchain_tui.core.journal.records import Json, Trial
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.lab.graders.choice import BROKEN_OFF
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import BASELINE, CallResult, RunResult, TaskOutline

STEP = "step"
"""The id of the one task in the trial of a step."""


def problem_of(run: RunResult) -> str:
    """Why the request failed, or what was wrong with the choice."""
    return run.failures[0] if run.status == "error" else run.choice_fault


def sample_json(run: RunResult) -> Json:
    sample: Json = {
        "choice": run.choice,
        "calls": [{"name": call.name, "input": call.input} for call in run.calls],
        "thinking": run.thinking,
        "text": run.answer,
        "problem": problem_of(run),
    }
    return dict(well_formed(sample))


def report_of(trial: Trial) -> Report:
    report = Report.unsaved(STEP, [TaskOutline(STEP)], repeats=max(trial.wanted, len(trial.samples)))
    runs = (_run(sample, repeat) for repeat, sample in enumerate(trial.samples, 1))
    report.results, report.spent = {run.key: run for run in runs}, trial.usage
    return report


def _run(sample: Json, repeat: int) -> RunResult:
    choice, problem = str(sample.get("choice", "")), str(sample.get("problem", ""))
    # Earlier releases saved a refusal or a cut reply as a failed request.
    choice = choice or BROKEN_OFF.get(problem.removeprefix("The reply stopped with ").removesuffix("."), "")
    calls = sample["calls"] if isinstance(sample.get("calls"), list) else []
    return RunResult(
        task=STEP,
        variant=BASELINE,
        repeat=repeat,
        status="passed" if choice else "error",
        failures=() if choice else (problem,),
        calls=tuple(CallResult(str(call.get("name")), call.get("input")) for call in calls if isinstance(call, dict)),
        answer=str(sample.get("text", "")),
        thinking=str(sample.get("thinking", "")),
        choice=choice,
        choice_fault=problem if choice else "",
    )
