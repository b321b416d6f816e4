"""Keys on the screen: their bindings, their hints, and the guard against stray typing."""
