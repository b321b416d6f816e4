"""Confines a process, and all that it starts, to the sandbox's rules. There is no way back."""
