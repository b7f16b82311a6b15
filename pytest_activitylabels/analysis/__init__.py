"""This folder turns graded records into tallies, thresholds, comparisons and the gate, all as pure functions."""
