from typing import Annotated, Literal

import pytest

from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.validation import Filled, HandWritten, OneOrMore, validated, within


class Item(HandWritten):
    name: Filled
    tags: OneOrMore[str] = ()


class Order(HandWritten):
    item: OneOrMore[Item] = ()
    pass_rate: Annotated[float, within(0, 1)] = 1
    speed: Literal["fast", "slow"] = "slow"


def test_keys_may_be_typed_in_any_case_and_one_value_stands_for_a_list():
    order = validated(Order, {" Pass-Rate": "0.5", "ITEM": {"name": " a ", "Tags": "x"}}, "f")
    assert (order.pass_rate, order.item[0].name, order.item[0].tags) == (0.5, "a", ("x",))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ({"item": [{"name": "a"}, {"nam": "b"}]}, "f, item 2: nam is not a known key. Did you mean name?"),
        ({"item": {}}, "f, item 1: name is missing."),
        ({"item": {"name": "a", "tags": [1]}}, "f, item 1: tags must be text in quotes."),
        ({"item": 3}, "f: item must be a table."),
        ({"pass_rate": 2}, "f: pass_rate must be a number from 0 to 1."),
        ({"speed": "x"}, "f: speed must be 'fast' or 'slow', not 'x'."),
        ({"speed": "fast", "Speed": "slow"}, "f: speed is given twice."),
        ([], "f: it must be a table."),
    ],
)
def test_a_fault_names_its_place_and_its_key(data, said):
    with pytest.raises(ConfigError) as caught:
        validated(Order, data, "f")
    assert str(caught.value) == said
