"""Adds a search's descriptions to its suite as a variant, for texts that cannot be written where they stand."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from thinkchain_tui import lazy
from thinkchain_tui.config.files import parse_toml, read_text
from thinkchain_tui.config.spelling import plain_key
from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.suites import read_suite
from thinkchain_tui.lab.improve.changes import Change, as_variant
from thinkchain_tui.workbench.workbench import Workbench

NAME = "improved"


def with_variant(bench: Workbench, path: Path, changes: Sequence[Change]) -> tuple[str, bytes, bytes]:
    """The variant's name, and the suite's content without and with it. It goes at the end, so the rest stays."""
    shown, descriptions = bench.paths.short(path), dict(as_variant(NAME, changes).descriptions)
    keys = {plain_key(key): key for key in parse_toml(read_text(path), shown)}
    if not keys.keys() & {"task", "tasks_file"}:
        raise UserError(f"{shown} is not a suite, and only a suite has variants.")
    taken = {variant.name: variant.descriptions for variant in read_suite(bench.shared, path).variants}
    if same := next((name for name in taken if taken[name] == descriptions), None):
        raise UserError(f"{shown} has these texts already, as the variant {same}.")
    name = next(
        each for each in itertools.chain([NAME], map(f"{NAME}-{{}}".format, itertools.count(2))) if each not in taken
    )
    table = lazy.tomlkit.dumps({keys.get("variant", "variant"): {name: {"descriptions": descriptions}}})
    before = decode(path.read_bytes())
    added = ("\n" if before.text.endswith("\n") else "\n\n") + table
    text = before.text + (added.replace("\n", "\r\n") if "\r\n" in before.text else added)
    parse_toml(text, f"With a variant at its end, {shown}")
    if not (after := before.encode(text)) or not after.startswith(before.data):
        raise UserError(f"{shown} seems to be in {before.encoding}, which cannot hold the new texts.")
    return name, before.data, after
