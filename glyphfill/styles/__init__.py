"""Trained styles: their storage, and the generation of their glyphs."""
