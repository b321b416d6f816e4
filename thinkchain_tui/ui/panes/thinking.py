"""The thinking pane: what the model thought at each step, and what it thought with the help of tools."""

from collections.abc import Iterator

from thinkchain_tui.core.transcript.steps import Consultation, Item, Step, Turn
from thinkchain_tui.ui.panes.thoughts import ArgumentThought, ConsultedThought, StepThoughts, TurnHeading
from thinkchain_tui.ui.panes.transcript_pane import TranscriptPane
from thinkchain_tui.ui.widgets.view.section import Section


class ThinkingPane(TranscriptPane):
    PLACEHOLDER = "The model's thinking will appear here, step by step, as it happens."

    def sections_for(self, item: Item) -> Iterator[Section]:
        match item:
            case Step():
                yield from self._step_sections(item)
            case Turn():
                yield self.kept(item, TurnHeading)
            case Consultation(as_thinking=True):
                yield self.kept(item, ConsultedThought, None, None).follow()

    def _step_sections(self, step: Step) -> Iterator[Section]:
        yield self.kept(step, StepThoughts).follow()
        for slot, call in enumerate(step.calls):
            if call.thought_argument:
                yield self.kept(step, ArgumentThought, slot=slot).follow(call)
            for consultation in call.consultations:
                if consultation.as_thinking:
                    yield self.kept(consultation, ConsultedThought, step, call).follow()
