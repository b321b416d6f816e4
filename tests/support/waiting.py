"""Waiting on conditions. The deadlines only turn a hang into a failure."""

import asyncio
import time

import psutil

PATIENCE = 40


def wait_for(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting\n{explain()}"
        time.sleep(0.02)
    return value


async def until(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting\n{explain()}"
        await asyncio.sleep(0.01)
    return value


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
