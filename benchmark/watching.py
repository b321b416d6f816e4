"""What `watch` costs an agent: the delay to its first token, and memory over many requests."""

import asyncio
import contextlib
import json
import subprocess
from collections.abc import Iterator
from statistics import median

import httpx2
import psutil

from benchmark.scenes import MODEL, Figures, Stage
from benchmark.terminal import megabytes, now

SAMPLES, WARM_UP = 200, 10
REQUESTS, EARLY, AT_ONCE, STEPS = 1000, 200, 16, 10
SCHEMA = {"type": "object", "properties": {"text": {"type": "string", "description": "Any text."}}}
SETUP = {
    "model": MODEL,
    "max_tokens": 1000,
    "system": "You measure texts. " * 100,
    "tools": [{"name": f"measure{n or ''}", "description": "Measures.", "input_schema": SCHEMA} for n in range(20)],
}


def first_token(stage: Stage) -> Figures:
    """Requests go in turn straight to the API and through `watch`, each with a history of twenty messages."""
    turn = [{"role": "user", "content": "word " * 200}, {"role": "assistant", "content": "word " * 200}]
    with _watching(stage) as (url, _), httpx2.Client() as client:
        waits: dict[str, list[float]] = {stage.url: [], url: []}
        for number in range(WARM_UP + SAMPLES):
            for base, taken in waits.items():
                messages = [*turn * 10, {"role": "user", "content": f"{number} scene short 1"}]
                taken.append(_wait(client, base, SETUP | {"stream": True, "messages": messages}))
    direct, watched = (1000 * median(taken[WARM_UP:]) for taken in waits.values())
    return {"first token added by watch ms": watched - direct}


def memory(stage: Stage) -> Figures:
    async def converse(client: httpx2.AsyncClient, url: str, requests: Iterator[int]) -> None:
        messages: list[dict[str, object]] = []
        for _ in requests:
            if len(messages) not in range(1, 2 * STEPS):
                messages = [{"role": "user", "content": "scene steps 1"}]
            reply = await client.post(f"{url}/v1/messages", content=json.dumps(SETUP | {"messages": messages}))
            content = reply.raise_for_status().json()["content"]
            result = {"type": "tool_result", "tool_use_id": content[-1]["id"], "content": "result " * 1500}
            messages += [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]

    async def send(url: str, count: int) -> None:
        requests = iter(range(count))
        async with httpx2.AsyncClient(timeout=60) as client:
            await asyncio.gather(*(converse(client, url, requests) for _ in range(AT_ONCE)))

    with _watching(stage) as (url, process):
        asyncio.run(send(url, EARLY))
        early = megabytes(process)
        asyncio.run(send(url, REQUESTS - EARLY))
        return {f"watch {EARLY} MB": early, f"watch {REQUESTS} MB": megabytes(process)}


def _wait(client: httpx2.Client, url: str, body: dict[str, object]) -> float:
    content, began, waited = json.dumps(body), now(), 0.0
    with client.stream("POST", f"{url}/v1/messages", content=content) as response:
        for chunk in response.raise_for_status().iter_bytes():
            waited = waited or (now() - began if b"content_block_delta" in chunk else 0.0)
    return waited


@contextlib.contextmanager
def _watching(stage: Stage) -> Iterator[tuple[str, psutil.Process]]:
    command = [stage.command[0], "watch", "--plain"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=stage.paths.project, env=stage.variables, text=True, **streams) as process:
        try:
            yield process.stdout.readline().strip().rpartition("=")[2], process
        finally:
            process.terminate()
