import pytest

from tests.support.shop import REFUNDS
from thinkchain_tui.config.files import ConfigError


@pytest.mark.parametrize(
    "variant, said",
    [
        ('model = "claude-opus-5-6"\nthinking = "off"', "cannot turn thinking off"),
        ('model = "claude-opus-4-6"\neffort = "xhigh"', "has no effort xhigh"),
        ('model = "claude-opus-5-6"\nthinking = 2048', "no token budget"),
        ('model = "claude-haiku-4-5"\nmax_output_tokens = 100000', "would be 64000"),
        ("tools = {get_order = true}", "lists its own tools"),
        ('defer = ["ref*"]\ndefer_loading = {refund = false}', "sets defer_loading for refund"),
    ],
)
async def test_a_variant_that_cannot_be_what_it_says_is_refused(shop, variant, said):
    shop.write({"one": {**REFUNDS, "tools": ["refund", "delete_order"]}}, f"[variant.other]\n{variant}")
    with pytest.raises(ConfigError, match=f"variant other .*{said}"):
        await shop.plan()


async def test_a_model_that_can_is_taken_at_its_word(shop):
    shop.write({"one": REFUNDS})
    planned = await shop.plan(vary=("model=claude-haiku-5-5,claude-haiku-4-5", "effort=off,high"))
    assert len(planned.report.header.variants) == 4


async def test_the_baseline_cannot_say_that_thinking_is_off_either(shop):
    shop.write({"one": REFUNDS})
    shop.bench = await shop.project.open(model="claude-opus-5-6", thinking="off")
    with pytest.raises(ConfigError, match=r"baseline .*cannot turn thinking off"):
        await shop.plan()
