"""Writes proved descriptions into the user's own source."""
