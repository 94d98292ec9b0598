"""What the other packages speak of: facts, source code, violations and the report. Data only."""
