"""The generalist beside controllers that know their craft, and where it adapts and fails."""
