"""A place for the model to stop and reason after a result. It does nothing else."""

from tools.base import BaseTool

GUIDANCE = """\
After a tool returns something that affects your next step, and before an action that is hard to take back, \
call think and use it as a checklist:
- list the rules that apply to this request;
- check that you have every fact those rules need;
- verify that the result is plausible and answers what was asked.
Skip it when the next step is obvious.

Example. Asked to refund order 1182, after looking the order up:
"Rules: refunds within 30 days; opened items lose 15%; over $200 needs a manager. Known: delivered 12 days ago, $240. \
Missing: whether it was opened. Either way the refund is over $200 ($240 or $204). Next: ask, then go to a manager."

Example. Asked to rename a setting everywhere, after a search:
"Rules: generated files are never edited by hand; old configs must still load. Found: 4 uses, 1 of them generated. \
Check: the search covered only src/, so docs/ is unknown. Next: search docs/, edit the 3 sources, regenerate."\
"""


class Think(BaseTool):
    name = "think"
    description = (
        "Write down a working note before your next step: the rules that apply, what is missing, whether a result "
        "holds up. It fetches nothing and changes nothing, and returns the note unchanged."
    )
    input_schema = {
        "type": "object",
        "properties": {"thought": {"type": "string", "description": "The note."}},
        "required": ["thought"],
    }
    category = "thinking"
    read_only = True
    thought_argument = "thought"
    guidance = GUIDANCE

    def execute(self, thought: str) -> str:
        return thought
