"""Times the workbench in a pseudo-terminal. docs/speed.md has the method and the figures."""
