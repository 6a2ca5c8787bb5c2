"""Models that see both sides of a gap, and score every gap at once."""
