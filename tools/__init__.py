"""The built-in tools. Each file is written as a user would write one."""
