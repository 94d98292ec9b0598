"""Rules for datasets, batches and checkpoints."""
