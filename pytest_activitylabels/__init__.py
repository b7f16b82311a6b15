"""Measure prompts for short generated text, and grade agent trajectories, inside pytest."""
