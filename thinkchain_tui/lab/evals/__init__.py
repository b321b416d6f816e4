"""Suites of whole tasks: from a file and some flags to a stored report."""
