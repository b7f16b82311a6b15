"""This folder finds the old side of the gate, in git or in a baseline, and runs its code."""
