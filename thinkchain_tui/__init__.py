"""A terminal workbench for people who write tools for Claude."""

__version__ = "0.1.0"
