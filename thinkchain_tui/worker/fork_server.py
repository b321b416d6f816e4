"""A warm process that imports third-party packages once, and forks a worker for each reload and each isolated run.

It runs none of the project's code, and starts no thread and no event loop, so that a fork of it is sound.
"""

import contextlib
import gc
import json
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from thinkchain_tui.worker.agent_warm_up import AGENT_PARTS, warm_up_agent
from thinkchain_tui.worker.channel import Message, PrintStream
from thinkchain_tui.worker.import_effects import ImportEffects
from thinkchain_tui.worker.imports import OwnFiles, precompile
from thinkchain_tui.worker.shapes import LIBRARIES


class ForkLoop:
    """Orders arrive on `control`. For each fork, the worker's socket and output pipe arrive on `passage`."""

    def __init__(self, control: int, passage: int) -> None:
        self._control, self._passage = socket.socket(fileno=control), socket.socket(fileno=passage)
        self._control.set_inheritable(False)
        self._passage.set_inheritable(False)
        self._woken, self._waker = socket.socketpair()
        self._jobs: dict[int, int] = {}
        """By a worker's pid, the job that ends when it does."""
        self._tried: set[str] = set()
        self._effects = ImportEffects()
        self._with_effects: list[str] = []

    def run(self) -> int:
        """Returns only in a forked worker, with the descriptor of its socket."""
        # Before any library keeps hold of them.
        sys.stdout, sys.stderr = PrintStream(sys.stdout), PrintStream(sys.stderr)
        self._waker.setblocking(False)
        signal.set_wakeup_fd(self._waker.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for order in self._orders():
            if order["kind"] == "warm":
                self._send("done", order["job"], can_fork=self._warm(order), with_effects=self._with_effects)
            elif (descriptor := self._fork(order["job"])) is not None:
                return descriptor
        os._exit(0)

    def _orders(self) -> Iterator[Message]:
        unread = b""
        with contextlib.suppress(OSError):
            while True:
                ready, _, _ = select.select([self._control, self._woken], [], [])
                if self._woken in ready:
                    self._woken.recv(4096)
                    self._reap()
                if self._control in ready:
                    if not (data := self._control.recv(2**18)):
                        return
                    *lines, unread = (unread + data).split(b"\n")
                    yield from map(json.loads, lines)

    def _warm(self, order: Message) -> bool:
        """Import the packages and compile the project's files. Returns whether it is still safe to fork."""
        own, before = OwnFiles(order["folders"]), set(sys.modules)
        gc.disable()  # importing makes many objects and next to no garbage
        precompile(order["sources"])
        for name in order["libraries"]:
            if name not in self._tried:
                self._tried.add(name)
                if self._effects.caused_by(partial(_import, name, own), prevent=order["only_for_runs"]):
                    self._with_effects.append(name)
        for folder in [folder for folder in sys.path_importer_cache if f"{folder}/" in own]:
            del sys.path_importer_cache[folder]  # a worker must see the user's folders as they are then
        files = [vars(sys.modules[name]).get("__file__") for name in sys.modules.keys() - before if _is_module(name)]
        gc.freeze()  # a worker's collector then leaves these pages shared
        gc.enable()
        return not files or not (any(file and file in own for file in files) or _has_threads())

    def _fork(self, job: int) -> int | None:
        _, (channel, output), _, _ = socket.recv_fds(self._passage, 1, 2)
        try:
            pid = os.fork()
        except OSError as error:
            self._send("done", job, error=str(error))
        else:
            if not pid:
                self._become_worker(output)
                return channel
            with contextlib.suppress(OSError):
                os.setpgid(pid, pid)
            self._jobs[pid] = job
            self._send("started", job, pid=pid)
        os.close(channel)
        os.close(output)
        return None

    def _become_worker(self, output: int) -> None:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for each in (self._control, self._passage, self._woken, self._waker):
            each.close()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        self._effects.seed_afresh()

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self._jobs:
                    self._send("done", self._jobs.pop(ended[0]), code=os.waitstatus_to_exitcode(ended[1]))

    def _send(self, kind: str, job: int, **fields: Any) -> None:
        self._control.sendall(json.dumps({"kind": kind, "job": job, **fields}).encode() + b"\n")


def _import(name: str, own: OwnFiles) -> None:
    """`name` is `module`, or `module:attribute`, since a package may import its parts only when they are asked for."""
    if name == AGENT_PARTS:
        warm_up_agent()
        return
    module, _, attribute = name.partition(":")
    package = module.partition(".")[0]
    spec = find_spec(package)
    if spec is None or any(place in own for place in (spec.origin or "", *(spec.submodule_search_locations or ()))):
        return  # an editable install makes the project look like a package
    is_new = package not in sys.modules
    __import__(module, fromlist=[attribute] if attribute else [])
    if is_new and package in LIBRARIES:
        LIBRARIES[package].warm_up()


def _is_module(name: str) -> bool:
    return isinstance(sys.modules[name], type(sys))


def _has_threads() -> bool:
    """A fork has none of its parent's threads. Some libraries stop theirs for a fork, so they are counted after one."""
    if threading.active_count() > 1:
        return True
    if not (pid := os.fork()):
        os._exit(0)
    os.waitpid(pid, 0)
    return len(list(Path("/proc/self/task").glob("*"))) > 1
