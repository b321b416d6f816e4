"""What came of a search, in words and as JSON."""

import dataclasses

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading, hint, styled, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.improve.failures import Overlap
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.improve.search import Candidate

FORMAT = 1
GLYPHS = {"kept": "✓", "rejected": "✗"}
STYLES = {"better": "success", "worse": "error", "inconclusive": "warning"}
TASKS_SHOWN = 4


def candidate_line(candidate: Candidate) -> str:
    tally = f"won {len(candidate.won)}, lost {len(candidate.lost)}" if candidate.won or candidate.lost else ""
    said = "; ".join(filter(None, [tally, candidate.reason]))
    return f"{GLYPHS.get(candidate.status, '·')} {candidate.before.name} {candidate.status}" + (
        f": {said}" if said else ""
    )


def verdict_sentences(improvement: Improvement) -> list[str]:
    if improvement.proof:
        return improvement.proof.sentences
    if improvement.search.candidates:
        return ["No rewrite gained on the training tasks, so the held-out ones stay unused."]
    return ["No training task failed in a way that these tools had a part in, so there is nothing to improve."]


def outcome_blocks(improvement: Improvement) -> list[Json]:
    changes, tried = improvement.changes, plural(len(improvement.search.candidates), "candidate")
    diffs = [toolkit.diff(old, new, key) for change in changes for key, (old, new) in change.texts.items()]
    return [
        heading(f"{improvement.plan.header.suite}: {plural(len(changes), 'tool')} rewritten"),
        *diffs,
        *warning_blocks(*(overlap_text(improvement, each) for each in improvement.overlaps), *improvement.notes),
        styled(" ".join(verdict_sentences(improvement)), STYLES[improvement.verdict]),
        hint(f"{tried}, {dollars(improvement.spent.cost)}."),
    ]


def overlap_text(improvement: Improvement, overlap: Overlap) -> str:
    prompts = {task.id: task.prompt for task in improvement.tasks.training}
    shown = (*overlap.tasks[: TASKS_SHOWN // 2], *overlap.tasks[-TASKS_SHOWN // 2 :])
    advice = (
        f"{' and '.join(overlap.tools)} overlap: each is still taken for the other. Merge them, or part their work."
    )
    return "\n".join([advice, *(f"  {task}: {one_line(prompts[task], 100)}" for task in shown)])


def outcome_json(improvement: Improvement, *, applied: bool) -> Json:
    proof = improvement.proof
    found = proof and proof.comparison
    return {
        "format": FORMAT,
        "verdict": improvement.verdict,
        "before": float(proof.before.rate) if proof and found else None,
        "after": float(proof.after.rate) if proof and found else None,
        "interval": found and found.interval,
        "p": found and found.p,
        "held_out": [task.id for task in improvement.tasks.held_out],
        "held_out_needed": proof and proof.needed,
        "changes": [
            {
                "tool": change.tool,
                "before": change.before.description,
                "after": change.after.description,
                "parameters": [
                    {"name": key.partition(".")[2], "before": old, "after": new}
                    for key, (old, new) in change.texts.items()
                    if key != change.tool
                ],
            }
            for change in improvement.changes
        ],
        "candidates": [
            {"tool": each.before.name, "round": each.round, "description": each.after and each.after.description}
            | {"status": each.status, "reason": each.reason, "won": each.won, "lost": each.lost}
            for each in improvement.search.candidates
        ],
        "overlaps": [dataclasses.asdict(each) for each in improvement.overlaps],
        "notes": improvement.notes,
        "applied": applied,
        "cost": improvement.spent.cost,
    }
