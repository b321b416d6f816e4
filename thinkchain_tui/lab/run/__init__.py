"""The engine: it runs tasks under variants, each through the same loop as a chat."""
