"""Adapters to other libraries. Those for Beam, spaCy and tokenizers need the extra of that name."""
