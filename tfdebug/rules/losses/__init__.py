"""Rules for a loss, its target and its prediction."""
