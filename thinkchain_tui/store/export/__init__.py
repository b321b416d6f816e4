"""A conversation's current branch as one document."""

import json

from thinkchain_tui import __version__
from thinkchain_tui.core.journal.codec import encode
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.store.journal import FORMAT

FORMATS = ("md", "html", "json")


def export(kind: str, conversation_id: str, tree: Tree) -> str:
    """`kind` is one of FORMATS. The Markdown parser and the highlighter load only when they are needed."""
    if kind == "md":
        from thinkchain_tui.store.export.markdown import document

        return document(conversation_id, tree)
    if kind == "html":
        from thinkchain_tui.store.export.page import page

        return page(conversation_id, tree)
    header = {"type": "export", "format": FORMAT, "version": __version__, "id": conversation_id, "title": tree.title}
    data = {**header, "entries": [encode(entry) for entry in tree.branch]}
    return str(well_formed(json.dumps(data, indent=2, ensure_ascii=False))) + "\n"
