"""Reports made of outcomes that a test spells out."""

from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import Header, RunResult, TaskOutline

STATUSES = {"P": "passed", "F": "failed", "E": "error"}


def report_of(baseline, pass_rate=0.0, suite="evals/shop.toml", digests=None, **variants):
    """Each variant maps a task to its runs: P passed, F failed, E error, and a dot was never made."""
    variants = {"baseline": baseline, **variants}
    tasks = tuple(TaskOutline(task, f"Do {task}.", digest=(digests or {}).get(task, task)) for task in baseline)
    repeats = max(map(len, baseline.values()), default=1)
    report = Report(Header("r1", suite, 0, tasks, tuple(variants), repeats=repeats, pass_rate=pass_rate))
    for task, variant, repeat in report.planned_keys:
        if status := STATUSES.get(variants[variant][task][repeat - 1]):
            failures = () if status == "passed" else ("It went wrong",)
            report.results[task, variant, repeat] = RunResult(task, variant, repeat, status, failures)
    return report


def tasks(count, runs, prefix="t"):
    return {f"{prefix}{number}": runs for number in range(count)}
