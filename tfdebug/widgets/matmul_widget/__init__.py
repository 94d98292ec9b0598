"""`widgets.matmul`."""
