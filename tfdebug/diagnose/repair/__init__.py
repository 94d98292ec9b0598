"""Repair as a search: general edits are tried wherever the failure's values came from, replayed, and ranked."""
