"""Inference backends, which run a style's graph."""
