"""The lab's screens: a retry beside the old attempt, and trials side by side."""
