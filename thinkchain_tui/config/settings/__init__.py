"""The settings: their schema, the files that hold them, and the layers that put them in force."""

from thinkchain_tui.config.settings.schema import SCHEMA, Settings, canonical, parse
from thinkchain_tui.config.settings.values import (
    ALIASES,
    EFFORTS,
    SMALLEST_BUDGET,
    DispatchedSource,
    endpoint,
    is_http_url,
    model_id,
    switch,
)

__all__ = [
    "ALIASES",
    "EFFORTS",
    "SCHEMA",
    "SMALLEST_BUDGET",
    "DispatchedSource",
    "Settings",
    "canonical",
    "endpoint",
    "is_http_url",
    "model_id",
    "parse",
    "switch",
]
