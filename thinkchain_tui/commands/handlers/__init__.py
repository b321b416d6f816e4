"""The handlers that the action table names. Each module is imported when one of its actions is first used."""
