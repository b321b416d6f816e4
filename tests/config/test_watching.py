import asyncio
import contextlib
import os

import pytest

from tests.support.waiting import PATIENCE
from thinkchain_tui.config import watching
from thinkchain_tui.config.watching import changes


@pytest.mark.parametrize("watches_folder", [False, True])
async def test_a_second_save_within_a_second_is_seen_while_polling(tmp_path, monkeypatch, watches_folder):
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "1")
    (file := tmp_path / "tools" / "mine.py").parent.mkdir()
    place, second = file.parent if watches_folder else file, 1_700_000_000 * 10**9

    def save(text, milliseconds):
        file.write_text(text)
        os.utime(file, ns=(second, second + milliseconds * 10**6))

    save("one", 100)
    async with contextlib.aclosing(changes([place])) as watched, asyncio.timeout(20):
        assert await anext(watched) == {place}
        save("two", 600)
        assert await anext(watched) == {place}


async def test_cancelling_does_not_wait_for_the_next_look(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "IDLE_MILLISECONDS", 2000 * PATIENCE)
    seen = []

    async def follow():
        async for changed in changes([tmp_path]):
            seen.append(changed)

    following = asyncio.create_task(follow())
    while not seen:
        (tmp_path / "saved").touch()
        await asyncio.sleep(0.05)
    following.cancel()

    assert (await asyncio.wait([following], timeout=PATIENCE))[0]
