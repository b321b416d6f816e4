"""Pinned cases: writing a turn as one, replaying them, and keeping their states up to date."""
