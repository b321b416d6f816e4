"""Tells a run's conversation, or a copy of one, from any other."""

from pathlib import Path

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Surroundings
from thinkchain_tui.core.journal.tree import Tree

PREFIX, COPY = "run-", "-copy"
"""A run's conversation has the id `run-REPORT-NUMBER`, and its copy `REPORT-NUMBER-copy`."""


def run_behind(conversation_id: str) -> str:
    """The id of the run that it is, or is a copy of. Empty for any other conversation."""
    if conversation_id.endswith(COPY):
        return PREFIX + conversation_id.removesuffix(COPY)
    return conversation_id if conversation_id.startswith(PREFIX) else ""


def copy_of(run_id: str) -> str:
    return run_id.removeprefix(PREFIX) + COPY


def surroundings_in(tree: Tree) -> Surroundings | None:
    """None for a run of an earlier version."""
    return next((entry.record for entry in tree.entries.values() if isinstance(entry.record, Surroundings)), None)


def file_store(paths: Paths, run_id: str) -> Path:
    """Where the runs of one report keep the contents of the files that they changed."""
    return paths.conversations.with_name(run_id.rpartition("-")[0]) / "files"
