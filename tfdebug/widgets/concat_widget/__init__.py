"""`widgets.concat`."""
