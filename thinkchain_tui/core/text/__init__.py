"""Text and numbers, made fit to show."""
