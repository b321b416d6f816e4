"""The agent loop: ask the model, run its calls, and recover from what goes wrong."""
