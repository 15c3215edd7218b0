"""Which glyphs of a font are generated, and which the designer has edited since."""
