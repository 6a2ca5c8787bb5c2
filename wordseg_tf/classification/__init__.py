"""Classifiers of texts, and of pairs of sentences."""
