"""What outlives a run: journals, file checkpoints and exports."""
