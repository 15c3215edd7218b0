"""The glyph canvas, the font rasterizer, and image decoding and processing."""
