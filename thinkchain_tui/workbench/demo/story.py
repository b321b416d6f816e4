"""What a newcomer is invited to try."""

SUGGESTIONS = (
    "Are Dune and Emma in stock, and what is the postage to Lisbon?",
    "Where is my parcel? The order number is 1042.",
    "Reserve a copy of Middlemarch for me.",
)
OVERLOOKED, VAGUE = "lookup", "Gets a record."
SHARPER = "Track a parcel: find where an order is, by its number."
HINT = (
    f"The parcel question goes to the wrong tool, since {OVERLOOKED} has a vague description. "
    "The answer says how to fix that. Or /eval runs the shop's tasks, and /improve finds better words."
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
