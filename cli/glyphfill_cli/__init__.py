"""The `glyphfill` command."""
