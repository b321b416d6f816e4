"""What a newcomer is invited to try."""

SUGGESTIONS = (
    "Are Dune and Emma in stock, and what is the postage to Lisbon?",
    "Where is my parcel? The order number is 1042.",
    "Reserve a copy of Middlemarch for me.",
)
SHARPER = "Track a parcel: find where an order is, by its number."
HINT = (
    "The parcel question goes to the wrong tool, because the right one, lookup, has a vague description.\n"
    f'/edit lookup and write "{SHARPER}"\n'
    "Then /retry 1 shows the change, /trials 20 1 measures it, and /pin keeps it as a test."
)
