"""The stored format: a run's records and its manifest."""
