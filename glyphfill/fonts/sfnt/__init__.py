"""Writing TTF and OTF files."""
