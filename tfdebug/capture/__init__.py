"""Runs beside the user's code and records it. It judges nothing."""
