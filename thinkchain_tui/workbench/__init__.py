"""Wires the parts together into the one object that a front end holds."""
