"""`widgets.gather`."""
