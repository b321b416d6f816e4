"""The worker processes in which tool code runs."""
