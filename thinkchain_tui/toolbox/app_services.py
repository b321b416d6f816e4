"""The parts of the app that every source of tools draws on."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from thinkchain_tui.config.consents import Consents
from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.events import Emit
from thinkchain_tui.toolbox.sandbox.provider import Sandboxes
from thinkchain_tui.toolbox.user_prompts import UserPrompts


@dataclass(frozen=True, slots=True)
class AppServices:
    paths: Paths
    consents: Consents
    environment: Environment
    sandboxes: Sandboxes
    settings: Callable[[], Settings]
    user_prompts: Callable[[], UserPrompts]
    emit: Emit
    follows_saves: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once the app watches files."""
