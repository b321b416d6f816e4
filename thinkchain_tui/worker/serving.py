"""A worker's life: load some code, then carry out the app's orders until it hangs up."""

import contextlib
import contextvars
import faulthandler
import json
import os
import sys
import threading
from collections.abc import Callable
from functools import partial

from thinkchain_tui.toolkit import current_context
from thinkchain_tui.worker import debugging, functions
from thinkchain_tui.worker.channel import CallContext, Channel, Message
from thinkchain_tui.worker.confinement.announcing import announce_refusals
from thinkchain_tui.worker.imports import Importer, OwnFiles, is_installed
from thinkchain_tui.worker.inputs import Inputs
from thinkchain_tui.worker.isolation import View, enter
from thinkchain_tui.worker.loading import Loader, prepare_imports
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import drawn, failure
from thinkchain_tui.worker.resources import close_all, closers


class Worker:
    """Runs a call on the main thread, where the tool was made, unless it overlaps with one that already does."""

    def __init__(self, descriptor: int) -> None:
        self._channel = Channel(descriptor)
        orders = self._channel.receive()
        first = next(orders, None) or os._exit(0)
        self._view = View(*first["isolation"]["view"]) if first["isolation"] else View()
        self._first = order = self._view.inward(first)
        self._orders = map(self._view.inward, orders)
        self._importer = Importer(OwnFiles(order["folders"]), order["sources"])
        self._loader = Loader(self._importer, is_tool_file=order["is_tool_file"])
        self._main_is_busy = threading.Lock()

    def run(self) -> None:
        faulthandler.enable(2)
        sys.breakpointhook = debugging.hook
        self._attend(self._first, lambda: None)
        threading.Thread(target=self._hand_out, daemon=True).start()
        main_thread.run()

    def _hand_out(self) -> None:
        with contextlib.suppress(OSError):
            for order in self._orders:
                if self._main_is_busy.acquire(blocking=False):
                    main_thread.submit(partial(self._attend, order, self._main_is_busy.release))
                else:
                    threading.Thread(target=self._attend, args=(order, lambda: None), daemon=True).start()
        os._exit(0)

    def _attend(self, order: Message, before_answering: Callable[[], None]) -> None:
        try:
            answer = contextvars.Context().run(self._carry_out, order)
        except BaseException as error:
            answer = {"failure": failure(error, self._importer.own)}
        before_answering()
        answer["imported"] = self._importer.report()
        self._channel.send("done", job=order["job"], **self._view.outward(answer))

    def _carry_out(self, order: Message) -> Message:
        match order["kind"]:
            case "load":
                return self._load(order)
            case "call":
                return self._call(order)
            case "preview":
                preview = partial(self._loader.tools[order["tool"]].preview, order["arguments"])
                return {"display": drawn(preview, is_preview=True)}
            case "names":
                return functions.names(self._importer, order)
            case "function":
                return functions.call(self._importer, order)
        return self._close()

    def _load(self, order: Message) -> Message:
        os.chdir(order["folder"])
        os.environ.update(order["variables"])
        if order["isolation"]:
            self._isolate(order["isolation"])
        prepare_imports(order)
        answer: Message = {}
        if order["describe"]:
            faulthandler.dump_traceback_later(order["seconds"] * 0.8, file=2)  # tells the app where an import is stuck
            with (inputs := Inputs(self._importer.own)).noting():
                self._loader.load(order["entries"])
                answer = {"tools": self._describe()}
            faulthandler.cancel_dump_traceback_later()
            answer["reads"] = inputs.paths
        else:
            self._loader.load(order["entries"])
        return {**answer, "failures": self._loader.failures, "must_close": bool(closers)}

    def _isolate(self, isolation: Message) -> None:
        enter(isolation)
        if isolation["rules"]:
            announce_refusals(isolation["rules"])
        sys.path[:] = [folder if is_installed(f"{folder}/") else self._view.in_copy(folder) for folder in sys.path]
        homes = {str(getattr(each, "__module__", "")) for each in (*sys.meta_path, *sys.path_hooks)}
        for finder in [sys.modules[name] for name in homes if name.startswith("__editable__")]:
            for table in ("MAPPING", "NAMESPACES"):  # where setuptools notes the folders of an editable install
                setattr(finder, table, self._view.in_copy(getattr(finder, table, {})))
        if tempfile := sys.modules.get("tempfile"):  # it may have noted the fork server's folder
            vars(tempfile)["tempdir"] = None

    def _describe(self) -> list[Message]:
        described = []
        for name, tool in self._loader.tools.items():
            label = self._loader.labels[name]
            try:
                described.append({**json.loads(json.dumps(tool.describe(), allow_nan=False)), "label": label})
            except Exception as error:
                self._loader.failures.setdefault(label, failure(error, self._importer.own))
        return described

    def _call(self, order: Message) -> Message:
        tool = self._loader.tools.get(order["tool"])
        if not (tool and tool.call):
            absence = {"message": f"The code defined no tool named {order['tool']} when it was loaded again."}
            return {"failure": next(iter(self._loader.failures.values()), absence), "is_missing": True}
        current_context.set(context := CallContext(self._channel, order["job"]))
        debugging.running_calls.append(context)
        try:
            answer = tool.call(order["arguments"])
        finally:
            debugging.running_calls.remove(context)
        if cause := answer.pop("cause", None):
            while cause.__cause__:
                cause = cause.__cause__
            answer["cause"] = failure(cause, self._importer.own)
        return answer

    def _close(self) -> Message:
        """End the servers' lifespans, and then the process."""
        close_all()
        os._exit(0)
