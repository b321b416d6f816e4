"""What runs inside a tool's process. It needs Python 3.10, the standard library and the toolkit, and nothing else."""
