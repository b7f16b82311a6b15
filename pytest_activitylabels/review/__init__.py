"""Blind review: people choose between two variants' labels without knowing which is which."""
