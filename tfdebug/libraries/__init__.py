"""One adapter for each framework. `registry` finds the ones in use, and `describe` turns objects into facts."""
