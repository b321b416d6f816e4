"""Tools that come from Python files: finding them, loading them and writing new ones."""
