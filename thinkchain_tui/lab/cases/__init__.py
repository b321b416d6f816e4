"""Pinned cases: writing a turn as one, replaying them, and keeping their verdicts up to date."""
