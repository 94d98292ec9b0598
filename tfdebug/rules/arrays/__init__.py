"""Rules for ops on plain arrays."""
