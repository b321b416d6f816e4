"""Going on from a run of an evaluation: in a sandbox, with the run's files, mocks and variant."""
