"""The script as the writer of a description: it names the words that the tool's lost requests have in common."""

import re
from collections import Counter

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.demo.choosing import words_in

ASKED = re.compile(r"\n\nWrite a better description of (\S+), in at most \d+ words\.$")
LOST = re.compile(r"^Requests that were for this tool.*\n((?:- .*\n)+)", re.MULTILINE)
MOST_WORDS = 6


def rewrite_for(prompt: str) -> Json | None:
    """The reply to a writer's brief, or None if the prompt is not one."""
    if not (asked := ASKED.search(prompt)):
        return None
    requests = lost[1].splitlines() if (lost := LOST.search(prompt)) else []
    counts = Counter(word for request in requests for word in words_in(request).values())
    common = [word for word, count in counts.most_common(MOST_WORDS) if count > 1 or len(requests) == 1]
    subjects = ", ".join(common) or asked[1].replace("_", " ")
    return {"description": f"Answers a request that says: {subjects}.", "parameters": []}
