"""Turns a conversation that was held elsewhere into an ordinary journal. Nothing in it runs."""
