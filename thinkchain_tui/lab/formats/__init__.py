"""The files that people write for the lab."""
