"""The sandbox: each run gets its own copy of the project, and its processes can reach nothing else."""
