"""Watching the user's own agent: its command, and the conversations that it holds through our endpoint."""

NO_REQUEST = (
    "No request arrived. The program may have ended before it asked a model, set a base URL in its code, "
    "its .env or its settings, or used a cloud's client, which does not read ANTHROPIC_BASE_URL."
)
