"""Has the model write a new tool, which the user reads before it runs."""

from dataclasses import dataclass
from typing import Any

from tools.base import BaseTool, Block, ToolError, code, fields, text

ATTEMPTS = 3
SYSTEM = """\
You write one tool for thinkchain-tui. Reply with the whole file in one fenced Python block, in this form:

```python
from tools.base import BaseTool, ToolError


class WordCount(BaseTool):
    name = "word_count"
    description = "Count the words in a text."
    input_schema = {
        "type": "object",
        "properties": {"text": {"type": "string", "description": "The text to count."}},
        "required": ["text"],
    }
    read_only = True

    def execute(self, text: str) -> str:
        if not text.strip():
            raise ToolError("The text is empty.")
        return str(len(text.split()))
```

- The name is lower case, with underscores. Describe the tool and every parameter for the model that will call it.
- execute gets the arguments by name, already validated; give the optional ones defaults. It returns text, a dict or \
a list, and raises ToolError for an expected failure.
- Set read_only only if the tool changes nothing anywhere, since it then runs without the user's approval.
- Do no work at import and never call input(). Take secrets from environment variables.
- Call self.context.before_read(path), self.context.before_write(path) or self.context.before_fetch(url) before \
each read, write or request. Give every request a timeout.
- The standard library, requests and bs4 are there. If you need any other package, list every package that you \
import in a PEP 723 "# /// script" header.\
"""


@dataclass(frozen=True)
class Created:
    path: str
    names: str

    def __str__(self) -> str:
        return f"Created {self.names} in {self.path}. It can be called now."


class ToolCreator(BaseTool):
    name = "toolcreator"
    description = (
        "Write a new Python tool and add it to the project, when no existing tool can do the job. "
        "The user reviews the code first. The new tool can be called in your next step."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "description": {
                "type": "string",
                "description": "What the tool does, takes and returns. Its author sees nothing but this.",
            },
        },
        "required": ["description"],
    }
    category = "python"
    timeout = 600  # the new tool may bring packages to install

    def execute(self, description: str) -> Created:
        if not description.strip():
            raise ToolError("Describe the tool to write.")
        prompt = task = f"Write this tool:\n\n{description}"
        for attempt in range(ATTEMPTS):
            self.context.progress(
                f"Repairing the tool ({attempt} of {ATTEMPTS - 1})" if attempt else "Writing the tool"
            )
            reply = self.context.ask(prompt, system=SYSTEM)
            outcome = self._install(_source_in(reply), repaired=attempt > 0)
            if "fault" not in outcome:
                return Created(outcome["path"], ", ".join(outcome["names"]))
            prompt = f"{task}\n\nYour last reply:\n\n{reply}\n\nIt failed: {outcome['fault']}\n\nSend the fixed file."
        raise ToolError(f"No working tool after {ATTEMPTS} attempts, so nothing was added. {outcome['fault']}")

    def _install(self, source: str, repaired: bool) -> dict[str, Any]:
        if not source.strip():
            return {"fault": "The reply held no fenced Python block."}
        question = f"Run this {'repaired ' if repaired else ''}code and add it to the project's tools?"
        self.context.confirm(question, code(source, "python"))
        return self.context.install_tool(source)

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        return [text(arguments["description"]), text("The model writes the code, and you see it before it runs.")]

    def render(self, arguments: dict[str, Any], result: Created | None) -> list[Block]:
        return [fields({"Tool": result.names, "File": result.path}, title="New tool")] if result else []


def _source_in(reply: str) -> str:
    """The longest Python block: a reply may also show how to call the tool."""
    from markdown_it import MarkdownIt

    fences = [token for token in MarkdownIt().parse(reply) if token.type == "fence"]
    sources = [fence.content for fence in fences if fence.info.strip().lower() in ("python", "python3", "py", "")]
    return max(sources, key=len, default="")
