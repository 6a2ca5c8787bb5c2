"""Colourisation, and two kinds of GAN."""
