"""The worker's life: load one file, then run its tools' calls until the app hangs up."""

import contextlib
import contextvars
import faulthandler
import json
import os
import queue
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from thinkchain_tui.toolkit import BaseTool, current_context
from thinkchain_tui.worker.channel import CallContext, Channel, Message, Prints
from thinkchain_tui.worker.loading import describe, load
from thinkchain_tui.worker.outcomes import content_of, drawn, failure


def serve(descriptor: int) -> None:
    channel = Channel(descriptor)
    sys.stdout, sys.stderr = Prints(sys.stdout), Prints(sys.stderr)
    orders = channel.receive()
    order = next(orders)
    faulthandler.enable(2)
    faulthandler.dump_traceback_later(order["seconds"] * 0.8, file=2)  # tells the app where a slow import is stuck
    try:
        tools = load(Path(order["path"]), order["sources"], order["folders"], order["import_roots"])
        described = json.loads(json.dumps([describe(tool) for tool in tools.values()], allow_nan=False))
    except BaseException as error:
        channel.send("done", job=order["job"], failure=failure(error, order["folders"]))
    else:
        faulthandler.cancel_dump_traceback_later()
        channel.send("done", job=order["job"], tools=described)
        Worker(channel, tools, order["folders"]).run(orders)


class Worker:
    """A call runs on the main thread, where the tool was made, unless it overlaps with one that already does."""

    def __init__(self, channel: Channel, tools: dict[str, BaseTool], folders: list[str]) -> None:
        self._channel, self._tools, self._folders = channel, tools, folders
        self._main_is_busy = threading.Lock()
        self._for_main: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._async_runner: Any = None

    def run(self, orders: Iterator[Message]) -> None:
        threading.Thread(target=self._hand_out, args=(orders,), daemon=True).start()
        while True:
            self._attend(self._for_main.get(), self._main_is_busy.release)

    def _hand_out(self, orders: Iterator[Message]) -> None:
        with contextlib.suppress(OSError):
            for order in orders:
                if self._main_is_busy.acquire(blocking=False):
                    self._for_main.put(order)
                else:
                    threading.Thread(target=self._attend, args=(order, lambda: None), daemon=True).start()
        os._exit(0)

    def _attend(self, order: Message, before_answering: Callable[[], None]) -> None:
        try:
            answer = contextvars.Context().run(self._carry_out, order)
        except BaseException as error:
            answer = {"failure": failure(error, self._folders)}
        before_answering()
        self._channel.send("done", job=order["job"], **answer)

    def _carry_out(self, order: Message) -> Message:
        tool, arguments = self._tools[order["tool"]], order["arguments"]
        if order["kind"] == "preview":
            return {"display": drawn(partial(tool.preview, arguments), is_preview=True)}
        current_context.set(CallContext(self._channel, order["job"]))
        if pending := drawn(lambda: tool.render(arguments, None)):
            self._channel.send("display", job=order["job"], display=pending)
        result = tool.execute(**arguments)
        if isinstance(result, Coroutine):
            result = self._await(result)
        display = [] if result is None else drawn(lambda: tool.render(arguments, result))
        return {"content": content_of(result), "display": display}

    def _await(self, call: Coroutine[Any, Any, Any]) -> Any:
        import asyncio

        if threading.current_thread() is not threading.main_thread():
            return asyncio.run(call)
        self._async_runner = self._async_runner or asyncio.Runner()  # one loop, for clients kept on `self`
        return self._async_runner.run(call, context=contextvars.copy_context())
