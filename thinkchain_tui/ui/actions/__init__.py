"""What only a screen can do. The action table names the handlers here, and each loads on first use."""
