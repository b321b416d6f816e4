"""A project with an agent for each library. `python own_agents.py` runs them as their author would."""

from dataclasses import dataclass


@dataclass
class Shop:
    name: str
    customer: str


def make():
    return Shop("Lisbon", "Ana")
