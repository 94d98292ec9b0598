"""`widgets.loss`."""
