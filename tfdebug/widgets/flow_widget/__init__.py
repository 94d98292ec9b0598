"""`widgets.flow`."""
