"""This folder holds the stored format: a run's records and its manifest."""
