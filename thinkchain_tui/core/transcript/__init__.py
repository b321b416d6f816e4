"""A branch as people read it: turns, steps and calls."""
