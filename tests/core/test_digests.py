import datetime
import hashlib
from dataclasses import make_dataclass
from pathlib import Path
from types import MappingProxyType

import pytest

from thinkchain_tui.core.digests import digest


def test_a_digest_is_of_canonical_json():
    expected = hashlib.sha256(b'{"a":{"x":"\\u00e9","y":[1,null]},"day":"2026-01-02","path":"a/b"}').hexdigest()[:16]
    assert digest(path=Path("a/b"), day=datetime.date(2026, 1, 2), a={"y": (1, None), "x": "é"}) == expected


def test_names_of_classes_and_orders_of_keys_do_not_count():
    before, after = make_dataclass("Before", ["x", "y"]), make_dataclass("After", ["y", "x"])
    assert digest(it=before(x=1, y={"a", "b"})) == digest(it=after(x=1, y=frozenset("ba")))
    assert digest(it=MappingProxyType({"a": 1, "b": 2})) == digest(it={"b": 2, "a": 1})


def test_every_value_counts():
    values = [None, False, 0, 1, True, "1", "", b"", b"\xff", "\udcff", [], {}, [1, 2], [2, 1], [[1], 2]]
    assert len({digest(it=value) for value in values}) == len(values)
    assert digest(one=1) != digest(other=1)


def test_what_is_not_data_is_refused():
    with pytest.raises(TypeError, match="not plain data"):
        digest(it=len)
