"""A corpus is what a team writes: cases, variants, the settings of checks, and thresholds."""
