"""The tags of Glyphfill's private sfnt tables."""

# Lists the generated glyphs of the whole font.
RECORD_TABLE_TAG = "GLFL"
