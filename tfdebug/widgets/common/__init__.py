"""What the widgets share: their frame, their fields, and the parts of their pictures."""
