"""What answers a task. Each kind of agent is one module."""
