"""The line-by-line front end, for dumb terminals, pipes and screen readers."""
