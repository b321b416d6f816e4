"""Noticing saves. Folders are watched, never files, since editors save by renaming."""

import asyncio
import contextlib
import os
import threading
from collections.abc import AsyncIterator, Callable, Collection
from pathlib import Path

IDLE_MILLISECONDS = 1000
"""With no event for so long, the places are looked at anyway."""
Places = Collection[Path] | Callable[[], Collection[Path]]
"""Files and flat folders, which need not exist yet. A function gives places that may change while they are watched."""


async def changes(places: Places) -> AsyncIterator[set[Path]]:
    """Yields those of `places` that changed.

    Every place is yielded whenever watching (re)starts, so that no save can fall into the gap before it.
    """
    watchfiles = await asyncio.to_thread(__import__, "watchfiles")
    polling = None
    while True:
        targets = _targets(places)
        folders, stamps = _folders(targets), dict[Path, object]()
        try:
            async for batch in watchfiles.awatch(
                *folders,
                recursive=False,
                watch_filter=None,
                step=10,
                debounce=300,
                rust_timeout=IDLE_MILLISECONDS,
                stop_event=_Cancellation(),
                yield_on_timeout=True,
                force_polling=polling,
                ignore_permission_denied=True,
            ):
                touched = {Path(name) for _, name in batch}
                touched |= {path.parent for path in touched}
                # Where watchfiles polls, it compares times in whole seconds and misses a second save within one.
                before, stamps = stamps, {place: _stamp(place) for place in targets}
                if changed := {each for each in targets if targets[each] & touched or stamps[each] != before.get(each)}:
                    yield changed
                if (now := _targets(places)) != targets or _folders(now) != folders:
                    yield set(now)
                    break
        except FileNotFoundError:
            continue
        except (OSError, RuntimeError):
            if polling:
                raise
            polling = True  # the system has run out of watches


class _Cancellation(threading.Event):
    """Set once this task is cancelled. Without it, the cancellation would wait for the watching thread's timeout."""

    def __init__(self) -> None:
        super().__init__()
        task = asyncio.current_task()
        assert task
        self._task, self._earlier = task, task.cancelling()

    def is_set(self) -> bool:
        return super().is_set() or self._task.cancelling() > self._earlier


def _stamp(place: Path) -> object:
    """A value that differs after any save of the file, or of a file in the folder."""
    stamps = {}
    with contextlib.suppress(OSError):
        for path in os.scandir(place) if place.is_dir() else [place]:
            with contextlib.suppress(OSError):
                if path.is_file():
                    stamps[path.name] = (stat := path.stat()).st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino
    return stamps


def _targets(places: Places) -> dict[Path, set[Path]]:
    """For each place, the paths whose change is its change: itself, and wherever it or a link in it leads."""
    targets = {place: {place, Path(os.path.realpath(place))} for place in (places() if callable(places) else places)}
    for place, paths in targets.items():
        with contextlib.suppress(OSError), os.scandir(place) as entries:
            paths.update(Path(os.path.realpath(entry)) for entry in entries if entry.is_symlink() and entry.is_file())
    return targets


def _folders(targets: dict[Path, set[Path]]) -> dict[Path, int]:
    """The folders to watch, with their inodes: one that was deleted and made again needs a new watch."""
    folders = {}
    for place in set().union(*targets.values()):
        # Path.is_dir raises on a name that is too long.
        nearest = next(parent for parent in place.parents if os.path.isdir(parent))  # noqa: PTH112
        for folder in (place, nearest):
            try:
                if folder.is_dir():
                    folders[folder] = folder.stat().st_ino
            except OSError:
                continue
    return folders
