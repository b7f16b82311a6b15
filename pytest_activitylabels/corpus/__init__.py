"""What a team writes: cases, variants, check settings and thresholds."""
