"""Loading and rendering of the bundled sources, and of a user's own source."""

import hashlib
import io
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from fontTools.ttLib import woff2

from glyphfill.charsets import get_gb2312_level_1, is_hanzi
from glyphfill.errors import InputError
from glyphfill.raster.canvas import CANVAS_SIZE, Coverage, Placement
from glyphfill.raster.rasterizer import Extent, Rasterizer
from glyphfill.sources.registry import get_registered_source

DATA_DIRECTORY = Path(__file__).with_name("data")
_MARGIN_PIXELS = 6
# Styles identify these three WOFF2 files by the hash of the decompressed font. It is looked up by the file's own
# hash, because another version of fontTools may decompress the same font to other bytes.
_SFNT_SHA256_BY_WOFF2_SHA256 = {
    "470190c5cb77f5093769d02482e5fb09689a561a81004351a27c1801c5702c7f": (
        "d9af9947d41f15b22c8d2c32d26e7844b102232f9bb276197f20fa803b863694"
    ),
    "a0a487b0aa440544d004b3cb69b95c120c5b10deb1b1ce380f00c76b2d7ba250": (
        "9f800a60869d20de1ac607c6707035045429f0698157eff6f826a5ebdfeae6e5"
    ),
    "c32b6d3fc2a122f2e51aae704e8d8f404e9231cdf696ab66493243861f1e9a55": (
        "b23033a541f43f7600c409941d5bb0d18ed7fef5f8fb546cdd14d9c7ae0ef92a"
    ),
}


@dataclass(frozen=True, slots=True)
class SourceGlyph:
    coverage: Coverage
    # The canvas's placement for this glyph, and for the hanzi of its source.
    placement: Placement
    hanzi_placement: Placement
    # Letters, kana and punctuation share a baseline, so the layout must not move their strokes independently.
    rigid: bool


class Source:
    """A font that is rendered with its hanzi centred on the canvas. It is thread-safe."""

    def __init__(self, sfnt: bytes) -> None:
        self.sfnt = sfnt
        self.rasterizer = Rasterizer(sfnt)
        common_hanzi = get_gb2312_level_1()[::8]
        if not any(map(self.rasterizer.get_extent, common_hanzi)):
            raise InputError("The source font has too few common hanzi. Pass a complete CJK font.")
        self.hanzi_placement = self.rasterizer.compute_centred_placement(common_hanzi)

    def draw(self, character: str) -> SourceGlyph | None:
        """Return None if the font has no outline for `character`, or if the glyph does not fit on the canvas."""
        is_rigid = not is_hanzi(character)
        placement = self._fit_placement(self.rasterizer.get_extent(character)) if is_rigid else self.hanzi_placement
        coverage = self.rasterizer.render_glyph(character, placement) if placement else None
        if placement is None or coverage is None or not coverage.any():
            return None
        return SourceGlyph(coverage, placement, self.hanzi_placement, is_rigid)

    def _fit_placement(self, extent: Extent | None) -> Placement | None:
        """Centre the glyph horizontally, and shift it vertically only as far as needed to fit `extent`."""
        units_per_pixel = self.hanzi_placement.units_per_pixel
        if (
            extent is None
            or max(extent.right - extent.left, extent.top - extent.bottom) > CANVAS_SIZE * units_per_pixel
        ):
            return None
        margin = min(_MARGIN_PIXELS * units_per_pixel, (CANVAS_SIZE * units_per_pixel - extent.top + extent.bottom) / 2)
        top = float(
            np.clip(
                self.hanzi_placement.top, extent.top + margin, extent.bottom - margin + CANVAS_SIZE * units_per_pixel
            )
        )
        left = (extent.left + extent.right - CANVAS_SIZE * units_per_pixel) / 2
        return replace(self.hanzi_placement, left=left, top=top, advance=extent.advance)


@cache
def bundled(name: str) -> Source:
    sfnt = io.BytesIO()
    woff2.decompress(DATA_DIRECTORY / get_registered_source(name).file_name, sfnt)
    return Source(sfnt.getvalue())


@cache
def hash_bundled_source(name: str) -> str:
    """Return the SHA-256 that identifies the bundled source `name` in a style's manifest."""
    woff2_sha256 = hashlib.sha256((DATA_DIRECTORY / get_registered_source(name).file_name).read_bytes()).hexdigest()
    return _SFNT_SHA256_BY_WOFF2_SHA256.get(woff2_sha256, woff2_sha256)
