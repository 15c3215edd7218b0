"""Export of a scan as a sample directory with a contact sheet."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from glyphfill.files import stage_output
from glyphfill.raster.canvas import Coverage
from glyphfill.samples import CONTACT_SHEET_NAME, HANDWRITTEN_MARKER
from glyphfill.samples.images.loading import POSITIONED_HEADER
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.pipeline import Scan

_MARKER_TEXT = f"""{POSITIONED_HEADER}
This file marks the images in this directory as handwritten. Delete any image to exclude its character.
The first line declares that each image is already positioned in its em square.
"""
_COLUMNS = 12
_GLYPH_SIZE, _PROMPT_SIZE, _GAP = 96, 32, 6
_ACCEPTED_COLOUR, _REJECTED_COLOUR, _MISSING_COLOUR = "white", "#ffb4aa", "#d8d8d8"


def write_samples(scan: Scan, output_directory: Path) -> None:
    with stage_output(output_directory) as staging_path:
        staging_path.mkdir()
        for character, sample in scan.samples.items():
            # Some file systems forbid characters such as : and ?, and are case-insensitive.
            stem = character if "\u4e00" <= character <= "\u9fff" else f"U+{ord(character):04X}"
            Image.fromarray(255 - sample).save(staging_path / f"{stem}.png", compress_level=1)
        (staging_path / HANDWRITTEN_MARKER).write_text(_MARKER_TEXT)
        render_scan_sheet(scan).save(staging_path / CONTACT_SHEET_NAME, compress_level=1)


def render_scan_sheet(scan: Scan) -> Image.Image:
    """Render each sample under its prompt: rejected cells unnormalised on red, and missing cells on grey."""
    width, height = _GLYPH_SIZE + _GAP, _PROMPT_SIZE + _GLYPH_SIZE + _GAP
    row_count = -(-len(scan.characters) // _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * width + _GAP, row_count * height + _GAP), "#f0f0f0")
    for index, character in enumerate(scan.characters):
        left, top = _GAP + index % _COLUMNS * width, _GAP + index // _COLUMNS * height
        sheet.paste("#2060c0", (left, top), Image.fromarray(render_reference(character, _PROMPT_SIZE)))
        background, ink = _build_tile(scan, character)
        bounds = (left, top + _PROMPT_SIZE, left + _GLYPH_SIZE, top + _PROMPT_SIZE + _GLYPH_SIZE)
        sheet.paste(background, bounds)
        sheet.paste(
            "black", bounds, ImageOps.pad(Image.fromarray(ink), (_GLYPH_SIZE, _GLYPH_SIZE), Image.Resampling.BOX)
        )
    return sheet


def _build_tile(scan: Scan, character: str) -> tuple[str, Coverage]:
    if character in scan.samples:
        return _ACCEPTED_COLOUR, scan.samples[character]
    if character in scan.rejected_cells:
        return _REJECTED_COLOUR, np.pad(scan.rejected_cells[character].capture.ink * np.uint8(255), 12)
    return _MISSING_COLOUR, np.zeros((1, 1), np.uint8)
