"""The script as the writer of a description. It knows the fix for the story's vague tool, and no other."""

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.demo.story import OVERLOOKED, SHARPER

DIAGNOSIS = f"The description of {OVERLOOKED} does not say that it finds orders, so questions about them go elsewhere."


def rewrite_for(body: Json, brief: str) -> Json | None:
    """The reply to a request whose schema asks for a diagnosis, or None for any other."""
    fields = body.get("output_config", {}).get("format", {}).get("schema", {}).get("properties", {})
    if "diagnosis" not in fields:
        return None
    if f'<tool>\n{{"name": "{OVERLOOKED}"' in brief:
        return {"diagnosis": DIAGNOSIS, "description": SHARPER}
    return {"diagnosis": f"The demo's script can rewrite only {OVERLOOKED}. Claude would read these runs."}
