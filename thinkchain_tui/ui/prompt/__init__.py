"""Where the user types: the box, its completions, and what waits to be sent."""
