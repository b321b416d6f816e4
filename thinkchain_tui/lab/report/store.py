"""Where the lab's results are kept. A report is a log that only grows, so a crash loses no finished run."""

import contextlib
import dataclasses
import functools
import glob
import json
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

from thinkchain_tui import lazy
from thinkchain_tui.config.files import lock_for, read_text, write_object
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Entry, Json, Usage
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.lines import append_line, read_lines
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import Header, RunKey, RunResult
from thinkchain_tui.store.journal import JournalFile

T = TypeVar("T")
FORMAT = 1


def new_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


@contextlib.contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keeps a second command from working on the same report or search."""
    try:
        (lock := lock_for(path, 0.5)).acquire()
    except TimeoutError:
        raise UserError("Another thinkchain-tui is at this same work. Wait for it, or stop it.") from None
    except OSError as error:
        raise UserError(f"Cannot write beside {path}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


class ReportLog:
    """Writes one report: a header line, then a line for each run as it ends."""

    def __init__(self, path: Path, paths: Paths, report: Report) -> None:
        self.path, self.report, self._paths = path, report, paths
        self._spent_before: Usage | None = None
        self.attempts = Counter[RunKey]()
        self.notes: list[Json] = []
        """The events besides runs, such as a batch that was submitted or paid for."""

    def keep(self, number: int, entries: Iterable[Entry]) -> str:
        """Save a run's journal, and return its id. It opens by that, but is in no project's list of chats."""
        folder = _journals(self._paths, self.report.header.id)
        path = folder / f"{folder.name}-{number:06}.jsonl"
        JournalFile(path, self._paths.project).write(entries)
        return path.stem

    def add(self, result: RunResult | None, spent: Usage, **more: Any) -> None:
        """`spent` is all that has been spent since this log was opened."""
        self._spent_before = self._spent_before or self.report.spent
        self.report.spent = spent = self._spent_before + spent
        if result:
            self.take(result)
        self.write(
            {"type": "run", "run": result and dataclasses.asdict(result), "spent": dataclasses.asdict(spent), **more}
        )

    def take(self, result: RunResult) -> None:
        self.report.results[result.key] = result
        self.attempts[result.key] += 1

    def write(self, line: Json) -> None:
        append_line(self.path, line)


class ReportStore:
    """One project's reports. Those of a `kind`, such as the steps of a search, are kept apart and not listed."""

    def __init__(self, paths: Paths, kind: str = "") -> None:
        self._paths, self.folder = paths, paths.reports / kind

    def for_work(self, fingerprint: str, header: Header, *, afresh: bool = False) -> ReportLog:
        """The log of the work with this fingerprint, so that what was done of it before is not done again."""
        path = self.folder / f"{fingerprint}.jsonl"
        if not afresh and any(read_lines(path)):
            return self._read(path)
        path.unlink(missing_ok=True)
        return self.create(dataclasses.replace(header, id=new_id()), path)

    def create(self, header: Header, path: Path | None = None) -> ReportLog:
        log = ReportLog(path or self.folder / f"{header.id}.jsonl", self._paths, Report(header))
        log.write({"type": "report", "format": FORMAT, "header": dataclasses.asdict(header)})
        return log

    def ids(self) -> list[str]:
        """Newest first."""
        paths = sorted(self.folder.glob("*.jsonl"), key=lambda path: (path.stem[:15], path.stat().st_mtime_ns))
        return [path.stem for path in reversed(paths)]

    def logs(self, warn: Callable[[str], None] = lambda message: None) -> Iterator[ReportLog]:
        """Newest first. A file that cannot be read goes to `warn`, and blocks no other."""
        for name in self.ids():
            try:
                yield self._read(self.folder / f"{name}.jsonl")
            except UserError as error:
                warn(str(error))

    def latest_group(
        self, suites: Collection[str] = (), warn: Callable[[str], None] = lambda message: None
    ) -> list[ReportLog]:
        """The reports that the latest command began, newest first. If `suites` names some, only theirs count."""
        found: list[ReportLog] = []
        for log in self.logs(warn):
            header = log.report.header
            if found and not (header.group and header.group == found[0].report.header.group):
                break
            if not suites or header.suite in suites:
                found.append(log)
        return found

    def open(self, report_id: str) -> ReportLog:
        """The report whose id is, begins with or ends with that."""
        name = glob.escape(Path(report_id).name)
        found = {path for pattern in (f"{name}*", f"*{name}") for path in self.folder.glob(f"{pattern}.jsonl")}
        if len(found) != 1:
            trouble = f"{len(found)} reports match" if found else "No report of this folder has the id"
            raise UserError(f"{trouble} {report_id}. `thinkchain-tui eval --list` lists them.")
        return self._read(found.pop())

    def earlier(self, name: str) -> list[Report]:
        """Reports to compare with: one by its id, or those in a file that `eval --json` printed."""
        if Path(name).is_file():
            return list(_printed_reports(Path(name)))
        if name.endswith((".json", ".jsonl")):
            raise UserError(f"There is no file {name}.")
        return [self.open(name).report]

    def discard_journals(self, runs: Iterable[RunResult]) -> None:
        """Deletes the journals of these runs, and of the others in their reports. Their results stay."""
        for report_id in {run.conversation.removeprefix("run-").rpartition("-")[0] for run in runs} - {""}:
            shutil.rmtree(_journals(self._paths, report_id), ignore_errors=True)

    def clear(self) -> None:
        """Deletes every report of this kind, with its journals."""
        assert self.folder != self._paths.reports
        self.discard_journals(run for log in self.logs() for run in log.report.results.values())
        shutil.rmtree(self.folder, ignore_errors=True)

    def save_trials(self, results: Json) -> Path:
        write_object(path := self._paths.state / "trials" / f"{new_id()}.json", results)
        return path

    def _read(self, path: Path) -> ReportLog:
        try:
            first, *lines = read_lines(path)
            _check_format(first, path)
            log = ReportLog(path, self._paths, Report(_as(Header, first["header"])))
            for line in lines:
                if "spent" in line:
                    log.report.spent = _as(Usage, line["spent"])
                if line.get("run"):
                    log.take(_as(RunResult, line["run"]))
                else:
                    log.notes.append(line)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} cannot be read as a report.") from error
        return log


def _journals(paths: Paths, report_id: str) -> Path:
    return paths.conversations.with_name(f"run-{report_id}")


def _printed_reports(path: Path) -> Iterator[Report]:
    text, decoder = read_text(path, limit=None).strip(), json.JSONDecoder()
    try:
        while text:
            data, end = decoder.raw_decode(text)
            text = text[end:].lstrip()
            _check_format(data, path)
            runs = [_as(RunResult, each) for each in data["runs"]]
            header = _as(Header, data | {"variants": [each["name"] for each in data["variants"]]})
            yield Report(header, {run.key: run for run in runs}, Usage(cost=data["cost"]))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is not a report. Make one with: thinkchain-tui eval --json > {path}") from error


def _check_format(data: Json, path: Path) -> None:
    if data["format"] != FORMAT:
        raise UserError(f"{path} has format {data['format']}, and this version reads {FORMAT}. Upgrade thinkchain-tui.")


def _as(kind: type[T], data: Any) -> T:
    value: T = _adapter(cast(Hashable, kind)).validate_python(data)
    return value


@functools.cache
def _adapter(kind: Any) -> Any:
    return lazy.pydantic.TypeAdapter(kind)
