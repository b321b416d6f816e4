"""What the user can ask for: the table of actions, and their handlers, written once for every front end."""
