"""Decompiling OpenType layout tables to feature files and kerning."""
