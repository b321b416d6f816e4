"""The lines of a report's log that say which batches were sent and paid for, so that none is paid for twice."""

import time
from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Json, Usage
from thinkchain_tui.lab.report.store import ReportLog


@dataclass(slots=True)
class Submission:
    """One batch, from just before it is sent."""

    models: dict[str, str]
    """By custom id, the model that each request asks."""
    folders: dict[str, dict[str, str]]
    """By run, the paths that its requests held."""
    time: float
    id: str = ""
    """Empty until the API has answered."""
    is_paid: bool = False


class BatchLedger:
    """The batches of one report that can still be read."""

    def __init__(self, log: ReportLog) -> None:
        self._log = log
        self._submissions: list[Submission] = []
        self._holders: dict[str, Submission] = {}
        for note in log.notes:
            self._take(note)

    @property
    def ids(self) -> set[str]:
        return {each.id for each in self._submissions}

    @property
    def unpaid(self) -> list[Submission]:
        """Those that were sent, or may have been, and whose results were never read."""
        return [each for each in self._submissions if each.models and not each.is_paid]

    def holder_of(self, name: str) -> Submission | None:
        """The batch that holds the request with this custom id."""
        found = self._holders.get(name)
        return found if found and found.id and name in found.models else None

    def begin(self, models: dict[str, str], folders: dict[str, dict[str, str]]) -> Submission:
        self._write({"type": "submission", "models": models, "folders": folders, "time": time.time()})
        return self._submissions[-1]

    def accept(self, submission: Submission, batch_id: str) -> None:
        self._write({"type": "accepted", "submission": self._number(submission), "id": batch_id})

    def pay(self, submission: Submission, spent: Usage) -> None:
        """One line holds the mark and the new total, so that a crash cannot part them."""
        self._log.add(None, spent, type="paid", submission=self._number(submission))
        submission.is_paid = True

    def forget(self, submission: Submission) -> None:
        """For a batch that the API refused, or no longer has."""
        self._write({"type": "forgotten", "submission": self._number(submission)})

    def _number(self, submission: Submission) -> int:
        return next(number for number, each in enumerate(self._submissions) if each is submission)

    def _write(self, note: Json) -> None:
        self._log.write(note)
        self._take(note)

    def _take(self, note: Json) -> None:
        match note:
            case {"type": "submission", "models": models, "folders": folders, "time": sent}:
                self._submissions.append(submission := Submission(models, folders, sent))
                self._holders |= dict.fromkeys(models, submission)
            case {"type": "accepted", "submission": number, "id": batch_id}:
                self._submissions[number].id = batch_id
            case {"type": "paid", "submission": number}:
                self._submissions[number].is_paid = True
            case {"type": "forgotten", "submission": number}:
                self._submissions[number].models = {}
