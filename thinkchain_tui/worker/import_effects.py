"""Notices an import that does something which runs must not share, such as opening a database or noting a folder."""

import contextlib
import functools
import os
import random
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

OF_AN_AGENT = ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_KEY")
OWN_IN_EACH_RUN = ("HOME", "PWD", "TMPDIR", "TEMP", "TMP", "THINKCHAIN_WORKSPACE", *OF_AN_AGENT)
SAME_IN_EACH_RUN = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "_")
"""These may name the project's environment, which runs do not copy."""
EVENTS = frozenset({
    *("os.mkdir", "os.rmdir", "os.remove", "os.rename", "os.link", "os.symlink", "os.truncate", "os.chmod", "os.utime"),
    *("os.chdir", "tempfile.mkdtemp", "tempfile.mkstemp", "shutil.rmtree", "sqlite3.connect"),
    *("socket.connect", "socket.sendto", "socket.getaddrinfo"),
    *("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"),
})  # fmt: skip
ASK_THE_SYSTEM = ("ctypes.util", "platform")
"""These start programs only to learn about the machine."""
HARMLESS = frozenset({"fastmcp", "langchain", "langsmith", "logfire", "numpy", "openai", "opentelemetry", "rich"})
"""What these note or draw as they load does not reach a tool. numpy's generator is seeded afresh in each worker."""


class ImportStopped(BaseException):
    """Ends an import before its effect. It is no Exception, which the package might catch."""


class ImportEffects:
    """Watches imports. One that has an effect is left for each run to make afresh."""

    def __init__(self) -> None:
        self._project = os.getcwd()  # noqa: PTH109
        self._is_watching = self._was_seen = self._prevents = False
        self._generators: dict[random.Random, object] = {}
        """Those that were made with no seed, each with its state then."""
        sys.addaudithook(self._audit)

    def caused_by(self, importing: Callable[[], None], *, prevent: bool) -> bool:
        """Whether that import has any. With `prevent` it ends at the first, since no sandbox holds this process."""
        self._was_seen, self._prevents, descriptors = False, prevent, _open_descriptors()
        # A worker meets any fault again, at the user's line.
        with contextlib.suppress(ImportStopped, Exception, SystemExit), self._watching():
            importing()
        for drawn_from in [each for each, state in self._generators.items() if each.getstate() != state]:
            del self._generators[drawn_from]
            self._was_seen = True
        return self._was_seen or bool(_open_descriptors() - descriptors)

    def seed_afresh(self) -> None:
        """For a new worker. A generator that no import has drawn from is then as good as its own."""
        for generator in self._generators:
            generator.seed()
        if numpy := sys.modules.get("numpy.random"):
            numpy.seed()

    @contextlib.contextmanager
    def _watching(self) -> Iterator[None]:
        draws = [name for name in random.__all__ if not isinstance(getattr(random, name), type)]
        watched: list[tuple[object, str, Callable[..., bool]]] = [
            *((random, name, _always) for name in (*draws, "_urandom")),
            *((os, name, _always) for name in ("getcwd", "getcwdb", "getpid", "urandom")),
            (type(os.environ), "__getitem__", self._differs_between_runs),
        ]
        with contextlib.ExitStack() as stack:
            for owner, name, counts in watched:
                original = getattr(owner, name)
                stack.callback(setattr, owner, name, original)
                setattr(owner, name, self._noting(original, counts))
            stack.callback(setattr, random.Random, "seed", seed := random.Random.seed)
            setattr(random.Random, "seed", self._keeping_generators(seed))  # noqa: B010
            self._is_watching = True
            stack.callback(setattr, self, "_is_watching", False)
            yield

    def _noting(self, function: Callable[..., Any], counts: Callable[..., bool]) -> Callable[..., Any]:
        @functools.wraps(function)
        def noted(*arguments: Any, **named: Any) -> Any:
            if self._is_watching and counts(*arguments, **named):
                self._note()
            return function(*arguments, **named)

        return noted

    def _keeping_generators(self, seed: Callable[..., None]) -> Callable[..., None]:
        def seed_and_keep(generator: random.Random, a: Any = None, *rest: Any, **named: Any) -> None:
            seed(generator, a, *rest, **named)
            self._generators.pop(generator, None)
            if self._is_watching and a is None:
                self._generators[generator] = generator.getstate()

        return seed_and_keep

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_watching:
            return
        if event == "open" and not isinstance(arguments[0], int):
            path, is_write = os.fsdecode(arguments[0]), arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (is_write or not path.startswith("/")) and path != os.devnull:
                self._note()
        elif event in EVENTS:
            self._note()

    def _differs_between_runs(self, variables: Any, name: str | bytes) -> bool:
        name = os.fsdecode(name)
        if name in OWN_IN_EACH_RUN or name.startswith("XDG_"):
            return True
        value = variables._data.get(os.fsencode(name), b"")
        return name not in SAME_IN_EACH_RUN and os.fsencode(self._project) in value

    def _note(self) -> None:
        """The effect belongs to the innermost module that is loading, unless the import system itself made it.

        In a thread that loads nothing, it belongs to the package whose function the thread runs.
        """
        frame: types.FrameType | None = sys._getframe()
        outermost = ""
        while frame and frame.f_code.co_name != "<module>":
            if (
                frame.f_code.co_filename.startswith("<frozen importlib")
                or frame.f_globals.get("__name__") in ASK_THE_SYSTEM
            ):
                return
            if _package_of(frame) not in sys.stdlib_module_names:
                outermost = _package_of(frame)
            frame = frame.f_back
        package = _package_of(frame) if frame else outermost
        is_ours = package == "__main__"
        if not (is_ours or package in HARMLESS or package in sys.stdlib_module_names):
            self._was_seen = True
            if self._prevents:
                raise ImportStopped


def _package_of(frame: types.FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _always(*arguments: Any, **named: Any) -> bool:
    return True


def _open_descriptors() -> set[str]:
    return set(os.listdir("/dev/fd"))  # noqa: PTH208
