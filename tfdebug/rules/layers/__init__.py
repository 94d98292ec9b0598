"""Rules for a network's layers."""
