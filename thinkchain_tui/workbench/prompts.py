"""Makes a prompt of some text, with the files that it names and without any secret."""

from collections.abc import Sequence

from thinkchain_tui.core.journal.records import Json, Prompt
from thinkchain_tui.core.request.fitting import require_fit
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.attachments import attachments_in
from thinkchain_tui.workbench.shared import Shared


def typed_prompt(shared: Shared, text: str, attached: Sequence[Json], *, context: int | None) -> Prompt:
    """`context` is that of the model that will get it, in tokens."""
    if not text.strip() and not attached:
        raise UserError("The prompt is empty.")
    files = {each["name"]: each for each in (*attached, *attachments_in(text, shared.paths.project))}
    text, attachments = shared.redacted([text, list(files.values())])
    prompt = Prompt(text, tuple(attachments))
    require_fit(prompt, context)
    return prompt


def written_prompt(shared: Shared, text: str) -> Prompt:
    """A prompt from one of the folder's files. Only in a trusted folder may its @paths be read."""
    if not shared.consents.trusted:
        return Prompt(shared.redacted(text))
    return typed_prompt(shared, text, (), context=shared.options()[0].context)
