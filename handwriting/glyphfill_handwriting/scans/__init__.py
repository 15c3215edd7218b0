"""Extraction of samples from photos of filled-in sheets."""
