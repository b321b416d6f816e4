"""Fields to type in, and forms made of them from a JSON Schema."""
