"""Experiments on tools: retry, trials, pinned cases, evaluations and lint."""
