"""What an evaluation found: its statistics, its stored form and its exports."""
