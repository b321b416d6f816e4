"""The scrolling view that every pane and list is built on. It lays out only what is visible."""
