"""Refuses a variant that the model or the API would change in silence."""

import itertools
from collections.abc import Sequence

from thinkchain_tui.claude.models import THINKING_OFF
from thinkchain_tui.config.files import ConfigError, faults_at
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Options
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.workbench.run import Run


async def check_variants(base: Run, variants: Sequence[Variant], tasks: Sequence[Task]) -> None:
    """Raises ConfigError for a variant whose requests would not be what it says, so its figures would mislead."""
    agents = {type(task.agent): task.agent for task in tasks}.values()
    for variant, agent in itertools.product(variants, agents):
        with faults_at(f"The variant {variant.name}"):
            agent.check_settings(variant.settings)
    one_of_each_offer = {digest(tools=task.tools): task for task in tasks if not task.agent.brings_setup}.values()
    for variant in variants if one_of_each_offer else ():
        runs = [task.under(variant, base) for task in one_of_each_offer]
        await base.shared.service.learn_about(runs[0].settings.model)
        if fault := _settings_fault(variant, runs[0]) or _tools_fault(variant, runs):
            raise ConfigError(f"The variant {variant.name} cannot be run as it is written. {fault}")


def _settings_fault(variant: Variant, run: Run) -> str:
    wanted, (sent, note) = run.settings, run.shared.options(run.settings)
    sets_thinking = "thinking" in variant.settings or wanted.thinking == "off"
    if sets_thinking and not thinks_as(wanted.thinking, sent):
        return f"{note} Choose another model, or another value than {wanted.thinking} for thinking."
    if "max_output_tokens" in variant.settings and sent.max_tokens != wanted.max_output_tokens:
        return f"With {wanted.model}, max_output_tokens would be {sent.max_tokens}. Choose another value."
    return ""


def thinks_as(wanted: str | int, sent: Options) -> bool:
    if not sent.thinking or sent.thinking["type"] in THINKING_OFF:
        return wanted == "off"
    budget = sent.thinking.get("budget_tokens")
    if isinstance(wanted, int):
        return budget == wanted
    return budget is not None or sent.effort == wanted  # for a model that takes a budget, each effort stands for one


def _tools_fault(variant: Variant, runs: Sequence[Run]) -> str:
    switched_on = [name for name, is_on in variant.tools.items() if is_on]
    offers = [run.tools.loaded.offer() for run in runs] if switched_on or variant.extras else []
    for name in switched_on:
        if not any(name in offer.setup.tools for offer in offers):
            return f"It switches {name} on, but each task lists its own tools. Add {name} to those."
    for offer, (name, fields) in itertools.product(offers, variant.extras.items()):
        sent = offer.setup.tools.get(name)
        if sent and (unmet := [key for key, value in fields.items() if bool(value) != bool(sent.extras.get(key))]):
            why = " ".join(offer.corrections.get(name, ["A setting overrides it."]))
            return f"It sets {unmet[0]} for {name}. {why}"
    return ""
