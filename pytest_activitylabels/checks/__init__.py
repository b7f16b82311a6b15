"""A label and its context → flags."""
