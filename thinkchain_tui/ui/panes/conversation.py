"""The conversation pane: prompts, answers, tool cards and notices."""

from collections.abc import Iterator, Sequence

from thinkchain_tui.core.journal.records import Compaction, Json, Notice
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Step, Turn, Words
from thinkchain_tui.ui.panes.messages import (
    CompactionSection,
    NoticeSection,
    OtherConversationSection,
    PromptSection,
    SourcesSection,
    ThinkFirstSection,
    WordsSection,
    WorkingSection,
)
from thinkchain_tui.ui.panes.tool_card import ToolCard
from thinkchain_tui.ui.panes.transcript_pane import TranscriptPane
from thinkchain_tui.ui.widgets.view.section import DisplaySection, Section
from thinkchain_tui.ui.widgets.view.viewport import END


class ConversationPane(TranscriptPane):
    PLACEHOLDER = "Your prompts, the answers and each tool call will appear here."

    _banner = DisplaySection(())

    def set_banner(self, blocks: Sequence[Json]) -> None:
        """Put display blocks above the transcript. They stay when another transcript is shown."""
        self._banner = DisplaySection(blocks)
        self.viewport.replace(0, [self._banner, *self.viewport.sections[1:]])
        self.redraw()

    def add_note(self, blocks: Sequence[Json]) -> None:
        """Show display blocks at the end, and go there. They are on screen only, until the next `show`."""
        self._add(DisplaySection(blocks), goes_there=True)

    def add_error(self, text: str, *, goes_there: bool) -> None:
        self._add(NoticeSection(Notice("error", text)), goes_there=goes_there)

    def _add(self, note: Section, *, goes_there: bool) -> None:
        self._notes.setdefault(len(self.transcript.items), []).append(note)
        if goes_there:
            self.viewport.go_to(END)
        self.invalidate()

    def begin(self) -> list[Section]:
        self._notes: dict[int, list[Section]] = {}
        return [self._banner]

    def sections_after(self, count: int) -> Sequence[Section]:
        if count == len(self.transcript.items) and (orphans := self._notes.pop(count + 1, None)):
            self._notes.setdefault(count, []).extend(orphans)  # they followed a step that failed, and is gone
        return self._notes.get(count, ())

    def sections_for(self, item: Item) -> Iterator[Section]:
        match item:
            case Step():
                yield from self._step_sections(item)
            case Turn():
                yield self.kept(item, PromptSection)
            case Notice():
                yield self.kept(item, NoticeSection)
            case Compaction():
                yield self.kept(item, CompactionSection)
            case Consultation():
                yield self.kept(item, ThinkFirstSection if item.as_thinking else OtherConversationSection)

    def _step_sections(self, step: Step) -> Iterator[Section]:
        """Slots count words and calls apart, since a saved reply may have dropped a block that streamed."""
        texts = calls = 0
        is_last_shown = False
        for part in step.parts:
            is_last_shown = False
            if isinstance(part, Words):
                words = self.kept(step, WordsSection, slot=texts)
                words.follow(part)
                texts += 1
                if is_last_shown := not words.prose.is_blank:
                    yield words
            elif isinstance(part, Call):
                card = self.kept(step, ToolCard, part, slot=calls)
                card.follow(part)
                calls, is_last_shown = calls + 1, True
                yield card
        if step.citations.sources:
            yield self.kept(step, SourcesSection)
        if step.reply is None and not is_last_shown:
            working = self.kept(step, WorkingSection)
            working.follow()
            yield working
