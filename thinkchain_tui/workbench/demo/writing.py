"""The script as the writer of a description: it names the words that the tool's lost requests have in common."""

import re
from collections import Counter

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.demo.choosing import words_in

REQUESTS = re.compile(r"^Requests that .*\n((?:.+\n)+)", re.MULTILINE)
MOST_WORDS = 6


def rewrite_for(body: Json, brief: str) -> Json | None:
    """The reply to a request whose schema asks for a description, or None for any other."""
    fields = body.get("output_config", {}).get("format", {}).get("schema", {}).get("properties", {})
    if "description" not in fields:
        return None
    requests = "".join(REQUESTS.findall(brief)[-1:]).splitlines()  # a brief ends on those that the tool lost
    counts = Counter(word for request in requests for word in words_in(request).values())
    common = [word for word, count in counts.most_common(MOST_WORDS) if count > 1 or len(requests) == 1]
    reply: Json = {name: [] if field.get("type") == "array" else "" for name, field in fields.items()}
    return reply | {"description": f"Answers a request that says: {', '.join(common)}." if common else ""}
