"""From an exception to the op that raised it."""
