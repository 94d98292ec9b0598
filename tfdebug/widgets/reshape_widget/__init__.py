"""`widgets.reshape`."""
