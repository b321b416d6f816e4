"""What the screen remembers between runs: its panes, and for each folder the earlier prompts and the unsent draft."""

from collections.abc import Callable

from thinkchain_tui.config.files import read_cache, write_cache
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.ui.panes.arrangement import PANES, Arrangement
from thinkchain_tui.ui.prompt.lent_drafts import abandoned

PROMPTS_KEPT, LONGEST_KEPT = 200, 3000


class Memory:
    """None of this is worth an error message, so a file that cannot be read or written is passed over."""

    def __init__(self, paths: Paths, redacted: Callable[[Json], Json]) -> None:
        self._redacted = redacted
        self._panes_file, self._prompts_file = paths.state / "panes.json", paths.conversations / "prompts.json"
        self._offers_file = paths.conversations / "offers.json"
        panes, prompts = read_cache(self._panes_file), read_cache(self._prompts_file)
        tab, zoomed = panes.get("tab", "thinking"), panes.get("zoomed")
        self.arrangement = Arrangement(
            set(_texts(panes.get("hidden"))), tab if tab in PANES[1:] else None, zoomed if zoomed in PANES else None
        )
        self.earlier = _texts(prompts.get("earlier"))
        self.draft = str(prompts.get("draft") or "")
        for draft in abandoned(paths.conversations):
            self.save_draft("\n\n".join(filter(None, (draft, self.draft))))

    def save_panes(self) -> None:
        panes = self.arrangement
        write_cache(self._panes_file, {"hidden": sorted(panes.hidden), "tab": panes.tab, "zoomed": panes.zoomed})

    def was_offered(self, offer: str) -> bool:
        return offer in read_cache(self._offers_file)

    def note_offer(self, offer: str) -> None:
        write_cache(self._offers_file, read_cache(self._offers_file) | {offer: True})

    def remember(self, prompt: str) -> None:
        self.earlier[:] = [*(each for each in self.earlier if each != prompt), prompt][-PROMPTS_KEPT:]
        self.save_draft("")

    def save_draft(self, draft: str) -> None:
        self.draft = draft = "" if _is_login(draft) else draft
        earlier = [each for each in self.earlier if len(each) <= LONGEST_KEPT and not _is_login(each)]
        write_cache(self._prompts_file, self._redacted({"earlier": earlier, "draft": draft}))


def _is_login(line: str) -> bool:
    """It may hold a key that is not yet known as one."""
    return line.lstrip().lower().startswith("/login")


def _texts(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []
