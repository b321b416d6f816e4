"""The keys that have no command, and the rules for rebinding any key."""
