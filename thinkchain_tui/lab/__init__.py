"""Experiments on a tool: retry, trials, pinned cases and lint."""
