"""What came of a search, in words and as JSON."""

import dataclasses

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading, hint, styled, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.improve.assignment import Finding
from thinkchain_tui.lab.improve.changes import Change
from thinkchain_tui.lab.improve.failures import Overlap, overlaps
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.improve.search import Candidate

FORMAT = 1
GLYPHS = {"kept": "✓", "rejected": "✗"}
STYLES = {"better": "success", "worse": "error", "inconclusive": "warning"}
TASKS_SHOWN = 4


def candidate_line(candidate: Candidate) -> str:
    tally = f"won {len(candidate.won)}, lost {len(candidate.lost)}" if candidate.won or candidate.lost else ""
    said = "; ".join(filter(None, [tally, candidate.reason]))
    line = f"{GLYPHS.get(candidate.status, '·')} {candidate.name} {candidate.status}" + (f": {said}" if said else "")
    return line + (f"\n  {one_line(candidate.diagnosis, 600)}" if candidate.diagnosis else "")


def verdict_of(improvement: Improvement) -> tuple[str, str]:
    """In sentences, and their style."""
    if proof := improvement.proof:
        if improvement.objections:
            return " ".join(["Not safe to apply.", *improvement.objections, "The verdict:", *proof.sentences]), "error"
        return " ".join([*proof.sentences, *_unharmed(improvement)]), STYLES[improvement.verdict]
    if improvement.search.candidates:
        return "No rewrite gained on the training tasks, so the held-out ones stay unused.", "warning"
    return "No training task failed in a way that may be changed here, so there is nothing to improve.", "warning"


def notes_of(improvement: Improvement) -> list[str]:
    """What the reader must know to weigh the verdict."""
    if not (use := improvement.use):
        return improvement.notes
    return [*improvement.notes, *([use.reach] if improvement.verdict == "inconclusive" else []), use.wear]


def finding_blocks(improvement: Improvement) -> list[Json]:
    """The faults that no wording fixes. Overlaps are known only once the search has ended."""
    found = [*map(_finding_text, improvement.search.findings)]
    if improvement.is_finished:
        found += (_overlap_text(improvement, overlap) for overlap in overlaps(improvement.search.failures))
    return [heading("Findings to check, which wording cannot fix"), *warning_blocks(*found)] if found else []


def outcome_blocks(improvement: Improvement) -> list[Json]:
    changes, tried = improvement.changes, plural(len(improvement.search.candidates), "candidate")
    return [
        heading(f"{improvement.plan.suite}: {', '.join(changes.subjects) or 'nothing'} rewritten"),
        *(toolkit.diff(old, new, label) for label, (old, new) in changes.texts.items()),
        *finding_blocks(improvement),
        *map(hint, notes_of(improvement)),
        styled(*verdict_of(improvement)),
        hint(f"{tried}, {dollars(improvement.spent.cost)}."),
    ]


def outcome_json(improvement: Improvement, *, applied: bool) -> Json:
    proof, prompt = improvement.proof, improvement.changes.system_prompt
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
        "held_out_uses_left": improvement.use and improvement.use.left,
        "changes": list(map(_change_json, improvement.changes.tools)),
        "system_prompt": prompt and {"before": prompt[0], "after": prompt[1]},
        "candidates": list(map(_candidate_json, improvement.search.candidates)),
        "findings": list(map(dataclasses.asdict, improvement.search.findings)),
        "overlaps": list(map(dataclasses.asdict, overlaps(improvement.search.failures))),
        "other_suites": list(map(dataclasses.asdict, improvement.other_suites)),
        "notes": [*improvement.objections, *_unharmed(improvement), *notes_of(improvement)],
        "applied": applied,
        "cost": improvement.spent.cost,
    }


def _unharmed(improvement: Improvement) -> list[str]:
    return [other.sentence for other in improvement.other_suites if not other.is_harmed]


def _change_json(change: Change) -> Json:
    parameters = {key.partition(".")[2]: text for key, text in change.descriptions.items() if key != change.tool}
    return {
        "tool": change.tool,
        "before": change.before.description,
        "after": change.after.description,
        "parameters": [{"name": name, "before": old, "after": new} for name, (old, new) in parameters.items()],
        "examples": change.examples,
    }


def _candidate_json(candidate: Candidate) -> Json:
    texts = {label: new for label, (_, new) in candidate.changes.texts.items()}
    return {
        "tool": candidate.subject,
        "round": candidate.round,
        "diagnosis": candidate.diagnosis,
        "description": texts.get(candidate.subject),
        "texts": texts,
        "status": candidate.status,
        "reason": candidate.reason,
        "won": candidate.won,
        "lost": candidate.lost,
    }


def _finding_text(finding: Finding) -> str:
    place = f"{finding.file}:{finding.line}" if finding.line else finding.file
    return ": ".join(filter(None, [place, finding.kind, one_line(finding.problem, 1000)]))


def _overlap_text(improvement: Improvement, overlap: Overlap) -> str:
    prompts = {task.id: task.prompt for task in improvement.tasks.training}
    shown = (*overlap.tasks[: TASKS_SHOWN // 2], *overlap.tasks[-TASKS_SHOWN // 2 :])
    both = " and ".join(overlap.tools)
    advice = f"{both} overlap: each is still taken for the other. Merge them, or divide their work."
    return "\n".join([advice, *(f"  {task}: {one_line(prompts[task], 100)}" for task in shown)])
