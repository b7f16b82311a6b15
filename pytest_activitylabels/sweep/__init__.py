"""Running chains: scheduling, limits, money and the journal. One process sends every request."""
