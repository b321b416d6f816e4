"""What a newcomer is invited to try."""

SUGGESTIONS = (
    "Are Dune and Emma in stock, and what is the postage to Lisbon?",
    "Where is my parcel? The order number is 1042.",
    "Reserve a copy of Middlemarch for me.",
)
OVERLOOKED, VAGUE = "lookup", "Gets a record."
SHARPER = "Track a parcel: find where an order is, by its number."
HINT = (
    f"The parcel question goes to the wrong tool, because the right one, {OVERLOOKED}, has a vague description.\n"
    f"Measure that with /trials, fix the sentence with /edit {OVERLOOKED}, and see the change with /retry.\n"
    "Or /eval runs the shop's tasks, and /improve finds the sentence.\n"
    "To see the same done to an agent with a loop of its own, start: thinkchain-tui watch --demo"
)
WATCH_HINT = (
    "The agent is agent.py, a program of its own. It sends the parcel question to the wrong tool. "
    f"Measure that with /trials 20, reword the right one with /edit {OVERLOOKED}, and sample it again."
)
ADVICE = f"""\
That was the wrong tool. `{OVERLOOKED}` knows where the parcel is, but its description says only “{VAGUE}”

1. `/trials` measures how often it is chosen.
2. `/edit {OVERLOOKED}`, and describe it better: “{SHARPER}”
3. `/retry` asks again, and a second `/trials` tells whether the change was luck.
4. `/pin` keeps the turn as a test."""
