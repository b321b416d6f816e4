"""A Messages API on loopback, which the user's own agent reaches through ANTHROPIC_BASE_URL."""
