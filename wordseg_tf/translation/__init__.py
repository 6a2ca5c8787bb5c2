"""Translation from characters to characters."""
