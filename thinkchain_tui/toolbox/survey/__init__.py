"""Finds the tools and servers that a project already has, for `init`. It reads the code, and runs none of it."""
