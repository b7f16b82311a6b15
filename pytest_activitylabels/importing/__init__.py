"""Trace exports and transcripts → case files."""
