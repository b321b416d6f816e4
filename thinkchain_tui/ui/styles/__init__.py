"""The app's look: its style sheets, and the themes that colour them."""
