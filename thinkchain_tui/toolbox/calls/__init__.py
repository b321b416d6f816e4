"""The path of a call: order, approval, running, and the checks on its result."""
