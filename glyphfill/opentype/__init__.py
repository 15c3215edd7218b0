"""Font files and outlines, with no knowledge of samples or styles."""
