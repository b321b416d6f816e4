"""The search for better descriptions, and its proof on held-out tasks."""
