"""Adds a search's changes to its suite as a variant, for texts that cannot be written where they stand."""

from dataclasses import replace
from pathlib import Path

from thinkchain_tui import lazy
from thinkchain_tui.config.files import parse_toml, read_text
from thinkchain_tui.config.spelling import plain_key
from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.filenames import free_name
from thinkchain_tui.lab.formats.suites import read_suite
from thinkchain_tui.lab.improve.changes import Changes
from thinkchain_tui.workbench.shared import Shared

NAME = "improved"


def with_variant(shared: Shared, path: Path, changes: Changes) -> tuple[str, bytes, bytes]:
    """The variant's name, and the suite's content without and with it. It goes at the end, so the rest stays."""
    shown, wanted = shared.paths.short(path), changes.variant(NAME)
    keys = {plain_key(key): key for key in parse_toml(read_text(path), shown)}
    if not keys.keys() & {"task", "tasks_file"}:
        raise UserError(f"{shown} is not a suite, and only a suite has variants.")
    taken = {variant.name: replace(variant, name=NAME) for variant in read_suite(shared, path).variants}
    if same := next((name for name in taken if taken[name] == wanted), None):
        raise UserError(f"{shown} has these texts already, as the variant {same}.")
    name = free_name(NAME, taken.__contains__)
    examples = {change.tool: change.examples for change in changes.tools if change.examples}
    fields = {**wanted.settings, "descriptions": wanted.descriptions, "input_examples": examples}
    try:
        table = lazy.tomlkit.dumps({keys.get("variant", "variant"): {name: {k: v for k, v in fields.items() if v}}})
    except TypeError:
        raise UserError("An example holds a null, which TOML cannot.") from None
    before = decode(path.read_bytes())
    added = ("\n" if before.text.endswith("\n") else "\n\n") + table
    text = before.text + (added.replace("\n", "\r\n") if "\r\n" in before.text else added)
    parse_toml(text, f"With a variant at its end, {shown}")
    if not (after := before.encode(text)) or not after.startswith(before.data):
        raise UserError(f"{shown} seems to be in {before.encoding}, which cannot hold the new texts.")
    return name, before.data, after
