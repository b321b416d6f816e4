"""What runs inside a tool's process. It may import the standard library and the toolkit, and nothing else."""
