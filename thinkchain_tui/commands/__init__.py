"""Slash commands: the one table of actions, and those that work alike in every front end."""
