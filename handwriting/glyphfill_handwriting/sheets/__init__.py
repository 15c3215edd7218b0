"""The printed sheet: its layout, the code on each page, and the PDF."""
