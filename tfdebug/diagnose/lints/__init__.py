"""Bugs that raise nothing."""
