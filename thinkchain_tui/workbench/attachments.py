"""Files named in a prompt as @path."""

import heapq
import os
import re
from pathlib import Path

from thinkchain_tui.config.files import decode_aloud
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.errors import UserError
from thinkchain_tui.filenames import as_stored, as_typed
from thinkchain_tui.toolbox.calls.media import IMAGE_BYTES, MEDIA_BYTES, PDF, media_block, media_type

MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n]+)"|(\S+))')
TEXT_LIMIT = 2**20
COMPLETIONS = 50


def mentions(prompt: str) -> list[str]:
    return [quoted or bare for quoted, bare in MENTION.findall(prompt)]


def readings(mention: str) -> tuple[str, str]:
    """The names that it may stand for: punctuation at its end may be the sentence's."""
    return mention, mention.rstrip(".,;:!?)'\"")


def attachments_in(prompt: str, folder: Path) -> list[Json]:
    """An @word that names no file is left alone: it may be a decorator or a handle."""
    found = (_existing(name, folder) for name in mentions(prompt))
    return [attach(name, folder) for name in dict.fromkeys(filter(None, found))]


def unattached(prompt: str, folder: Path) -> list[str]:
    """Mentions that look like paths but name no file. In pasted code they are too common to be worth a word."""
    names = mentions(prompt) if prompt.count("\n") < 5 else []
    like_paths = (name for name in names if re.search(r"\.\w|/", name) or os.path.isdir(located(name, folder)))  # noqa: PTH112
    return [name for name in like_paths if "(" not in name and not _existing(name, folder)]


def attach(name: str, folder: Path) -> Json:
    path = located(name, folder)
    try:
        with path.open("rb") as file:
            data = file.read(IMAGE_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot attach {name}: {error.strerror}.") from error
    limit = {None: TEXT_LIMIT, PDF: MEDIA_BYTES}.get(media_type(data), IMAGE_BYTES)
    if len(data) > limit:
        raise UserError(f"Cannot attach {name}: it is over the limit of {limit / 2**20:g} MB for its kind.")
    if media_type(data):
        try:
            return {"name": name, "blocks": [media_block(data)]}
        except UserError as error:
            raise UserError(f"Cannot attach {name}: {error}.") from error
    if (decoded := decode_aloud(data, name)).is_binary:
        raise UserError(f"Cannot attach {name}: it is not text, a PDF, or a JPEG, PNG, GIF or WebP image.")
    return text_attachment(name, decoded.text, decoded.note(name))


def text_attachment(name: str, text: str, note: str = "") -> Json:
    return {"name": name, "blocks": [text_block(f'<file name="{name}">\n{text}\n</file>\n{note}'.rstrip())]}


def complete_path(typed: str, folder: Path) -> list[str]:
    """Paths that begin as typed, folders first and with a slash. Hidden ones only once their dot is typed."""
    parent, slash, start = typed.rpartition("/")
    start = as_typed(start).lower()
    try:
        with os.scandir(located(parent + slash, folder)) as entries:
            found = [
                (not entry.is_dir(), entry.name)
                for entry in entries
                if as_typed(entry.name).lower().startswith(start) and (start or entry.name[0] != ".")
            ]
    except (OSError, ValueError):
        return []
    return [f"{parent}{slash}{name}{'' if is_file else '/'}" for is_file, name in heapq.nsmallest(COMPLETIONS, found)]


def located(name: str, folder: Path) -> Path:
    """The path that the user means by a name that they typed in that folder."""
    return as_stored(folder / os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for an unknown user)


def _existing(name: str, folder: Path) -> str | None:
    return next((each for each in readings(name) if os.path.isfile(located(each, folder))), None)  # noqa: PTH113
