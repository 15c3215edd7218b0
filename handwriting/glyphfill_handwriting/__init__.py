"""Sheets, scans, handwriting corpora and recognisers."""
