"""`widgets.add_n`."""
