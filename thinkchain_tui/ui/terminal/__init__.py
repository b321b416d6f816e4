"""What lies between the app and the real terminal: its input, signals, clipboard and editor."""
