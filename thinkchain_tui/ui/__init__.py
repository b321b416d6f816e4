"""The full-screen front end."""

import os

# Textual reads this when it is imported. At its default of 60, a key waits up to a frame before it is echoed.
os.environ.setdefault("TEXTUAL_FPS", "240")
