import base64
import io
import os
import threading

import genai_prices
import pytest
from PIL import Image

from tests.support.api import Reply, call, say, think
from tests.support.reading import records
from tests.support.waiting import until
from thinkchain_tui.claude.models import MODELS
from thinkchain_tui.claude.prices import PRICED_LIKE, priced
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Expense, Usage
from thinkchain_tui.core.journal.records import Reply as SavedReply

NEW, OLD = "claude-sonnet-5-6", "claude-haiku-4-5"


def encoded(kind, data):
    return {"type": kind, "source": {"type": "base64", "data": base64.b64encode(data).decode()}}


def picture(image, form):
    image.save(data := io.BytesIO(), form)
    return encoded("image", data.getvalue())


@pytest.mark.parametrize(("model", "tokens"), [(NEW, 5200), ("us.anthropic.claude-opus-4-7", 5200), (OLD, 4000)])
def test_text_is_counted_by_the_models_tokenizer(model, tokens):
    assert estimate_tokens("Hello there. " * 1000, model) == tokens


def test_an_image_counts_by_its_pixels_wherever_it_is():
    noise = picture(Image.frombytes("RGB", (700, 504), os.urandom(700 * 504 * 3)), "PNG")
    body = {"messages": [{"role": "user", "content": [{"type": "tool_result", "content": [noise]}, noise]}]}
    large = picture(Image.new("L", (3000, 3000)), "JPEG")

    assert estimate_tokens(body, NEW) == pytest.approx(2 * 25 * 18, abs=50)
    assert [estimate_tokens(large, model) for model in (NEW, OLD)] == [4784, 1568]
    assert estimate_tokens(encoded("image", b"unreadable" * 10**5), NEW) == 4784


def test_a_pdf_counts_by_its_pages():
    page = Image.frombytes("RGB", (500, 500), os.urandom(750_000))
    page.save(data := io.BytesIO(), "PDF", save_all=True, append_images=[page, page])

    assert estimate_tokens(encoded("document", data.getvalue()), NEW) == 3 * 2300


async def test_a_broken_reply_costs_what_it_streamed(api, project):
    api.script(Reply([think("Hm. " * 250), say("Word " * 300), "hang up"], chunk=500), [say("Whole.")])
    bench = await project.open()

    await bench.send("go")

    lost, kept = (record.usage for record in records(bench, Expense | SavedReply))
    assert (lost.output, lost.cost, kept.output) == (1000, pytest.approx(0.012), 100)


async def test_a_cancelled_reply_costs_what_it_streamed(api, project):
    api.script(Reply([say("Word " * 500), call("think"), held := threading.Event()], chunk=500))
    bench = await project.open()
    turn = bench.send("go")
    await until(lambda: (step := bench.conversation.transcript.live_step) and step.calls)

    bench.conversation.cancel()

    assert await turn == "cancelled" and 1000 <= bench.conversation.tree.spent.output < 1010
    held.set()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("prompt", [1000, 300_000])
def test_our_sum_is_the_price_lists_own(model, prompt):
    counts = genai_prices.Usage(
        input_tokens=prompt + 700,
        output_tokens=50,
        cache_read_tokens=300,
        cache_write_tokens=400,
        cache_write_1h_tokens=100,
        web_searches=2,
    )
    listed = genai_prices.calc_price(counts, PRICED_LIKE.get(model, model), provider_id="anthropic").total_price

    ours = priced(Usage(prompt, 50, 300, 400), model, hour_cache_write=100, searches=2)

    assert ours.cost == pytest.approx(float(listed))
