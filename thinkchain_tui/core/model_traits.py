"""What the offer of tools needs to know of the model that will get it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class StrictLimits:
    """The most that the strict tools of one request may hold between them. The defaults are the newest models'."""

    tools: int = 256
    optional_parameters: int | None = None
    unions: int | None = None


@dataclass(frozen=True, slots=True)
class ModelTraits:
    """One model, under one run's settings."""

    thinks: bool = False
    """Its own thinking is on."""
    strict_limits: StrictLimits = StrictLimits()
