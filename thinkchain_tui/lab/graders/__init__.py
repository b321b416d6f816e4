"""Graders. Each is a function of a saved run, so a report can be graded again without asking the model."""
