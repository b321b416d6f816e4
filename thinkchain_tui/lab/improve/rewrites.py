"""The writer's replies during one search, kept so that a search which goes on pays for none twice."""

from collections import defaultdict
from pathlib import Path

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.lab.report.lines import append_line, read_lines
from thinkchain_tui.lab.report.store import new_id


class Rewrites:
    def __init__(self, path: Path) -> None:
        self._path, lines = path, list(read_lines(path))
        self.search_id: str = next((line["search"] for line in lines if "search" in line), new_id())
        """The same after a stop, and new for each search that begins afresh."""
        self.saved = defaultdict[str, list[Json | None]](list)
        """By a digest of the brief, the replies from before the stop. One brief may have been asked twice."""
        for line in lines:
            if "brief" in line:
                self.saved[line["brief"]].append(line["reply"])

    def add(self, brief: str, reply: Json | None) -> None:
        append_line(self._path, {"search": self.search_id, "brief": brief, "reply": reply})
