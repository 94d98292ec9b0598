"""Limits on input, set well above real use. Past one, tfdebug refuses at once and says which."""

MOST_AXES = 64
"""In a shape given to a validator or an op. NumPy 2 stops at the same number."""

MOST_OPERANDS = 100_000
"""In the list given to a validator or an op."""

MOST_LABELS = 512
"""Columns of a table whose names are kept. A wider one has only its size."""

MOST_RECORDED_NODES = 200_000
"""Expressions in one trace. Past it the recording stops, the report says so, and the code runs on."""

MOST_STEPS = 2_000
"""In a report's shape flow, after repeats are folded."""

MOST_SCRIPT_BYTES = 5_000_000
"""In a script given to `tfdebug check`."""

MOST_NOTEBOOK_BYTES = 200_000_000
"""In a notebook given to `tfdebug check`, with its saved outputs."""
