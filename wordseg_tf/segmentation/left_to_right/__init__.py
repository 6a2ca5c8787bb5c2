"""Models that read left to right and predict the next symbol, with their decoders."""
