"""Samples from images of single characters."""
