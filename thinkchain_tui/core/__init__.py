"""The conversation and its loop: no screen, no SDK and no files."""
