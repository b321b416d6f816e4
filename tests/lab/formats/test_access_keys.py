import contextlib
import sqlite3

import pytest

from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.access_keys import AccessKeys


def test_a_database_is_writable_only_with_its_folder(tmp_path):
    (tmp_path / "data").mkdir()
    with contextlib.closing(sqlite3.connect(tmp_path / "data/shop.db")) as database:
        database.execute("create table orders(id)")
    with pytest.raises(UserError, match=r"SQLite makes its journal beside .*shop\.db"):
        AccessKeys(writable=["data/shop.db"]).access(tmp_path)
    assert len(AccessKeys(writable=["data/shop.db", "data"]).access(tmp_path).writable) == 2


def test_a_readable_path_must_be_there_unless_it_is_one_that_differs_between_machines(tmp_path):
    with pytest.raises(UserError, match=r"readable: there is no .*data\. A path is relative to the file"):
        AccessKeys(readable=["data"]).access(tmp_path)
    assert AccessKeys(readable=["~/.absent"]).access(tmp_path).readable
