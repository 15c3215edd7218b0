"""Samples from font files and UFOs."""
