"""One interpreter over facts, fed by taps, by dead frames or by an edit."""
