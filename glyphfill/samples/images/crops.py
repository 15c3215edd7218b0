"""One character's ink, cropped from an image at its native resolution."""

import zlib
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.canvas import CANVAS_SIZE, Coverage, Placement, to_ink
from glyphfill.raster.rasterizer import Extent
from glyphfill.raster.thin_strokes import find_faint_strokes, measure_stroke_width, widen_thin_strokes

# In pixels. A higher resolution does not improve the traced outline.
_MAX_SIDE = 768
# Antialiased edges extend beyond the ink's bounding box.
_BORDER_PIXELS = 2
# Thinner strokes are widened to this fraction of the glyph's size, about 4 font units, so that they can be traced.
_MIN_TRACED_WIDTH = 1 / 220


@dataclass(frozen=True, slots=True)
class GlyphCrop:
    """The ink of an image. Sizes and the box (left, top, right, bottom) are in the image's own pixels."""

    image_width: int
    image_height: int
    box: tuple[int, int, int, int]
    # The box and its border, compressed, since a directory may contain tens of thousands of images.
    compressed_pixels: bytes
    stored_width: int

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]


@dataclass(frozen=True, slots=True)
class GlyphImage:
    """A crop positioned in a font of 1,000 units per em: `crop.box` maps to `extent`."""

    crop: GlyphCrop
    extent: Extent

    def render_glyph(self, placement: Placement, size: int = CANVAS_SIZE) -> Coverage:
        """Render the canvas at `placement` to `size` by `size` pixels."""
        crop, units_per_pixel = self.crop, placement.units_per_pixel * CANVAS_SIZE / size
        pixels = np.frombuffer(zlib.decompress(crop.compressed_pixels), np.uint8).reshape(-1, crop.stored_width)
        scale = self._units_per_pixel / units_per_pixel
        width, height = (crop.width + 2 * _BORDER_PIXELS) * scale, (crop.height + 2 * _BORDER_PIXELS) * scale
        left = (self.extent.left - placement.left) / units_per_pixel - _BORDER_PIXELS * scale
        top = (placement.top - self.extent.top) / units_per_pixel - _BORDER_PIXELS * scale
        # Strokes narrower than a pixel of the result would fall below the ink threshold.
        min_width = round(pixels.shape[1] / width)
        if min_width > 1 and measure_stroke_width(pixels) < min_width:
            pixels = widen_thin_strokes(pixels, min_width)
        # Warping does not average, so warp to a multiple of the size and average after.
        oversampling = max(min_width, 1)
        scale_x, scale_y = oversampling * width / pixels.shape[1], oversampling * height / pixels.shape[0]
        matrix = np.array(
            [
                [scale_x, 0, oversampling * left + (scale_x - 1) / 2],
                [0, scale_y, oversampling * top + (scale_y - 1) / 2],
            ]
        )
        warped = cv2.warpAffine(pixels, matrix, (oversampling * size, oversampling * size), flags=cv2.INTER_CUBIC)
        return np.asarray(cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA), np.uint8)

    def render_at_native_size(self) -> tuple[Coverage, Placement]:
        """Render the entire glyph to a square at the resolution of `crop`, for tracing."""
        extent = self.extent
        units_per_pixel = self._units_per_pixel * (self.crop.width + 2 * _BORDER_PIXELS) / self.crop.stored_width
        size = round(max(extent.right - extent.left, extent.top - extent.bottom) / units_per_pixel) + 4 * _BORDER_PIXELS
        margin = 2 * _BORDER_PIXELS * units_per_pixel
        placement = Placement(
            1000, units_per_pixel * size / CANVAS_SIZE, extent.left - margin, extent.top + margin, extent.advance
        )
        return self.render_glyph(placement, size), placement

    @property
    def _units_per_pixel(self) -> float:
        return (self.extent.right - self.extent.left) / self.crop.width


def crop_glyph(coverage: NDArray[np.uint8]) -> GlyphCrop | None:
    """None if the image is blank."""
    if not (ink := to_ink(coverage)).any():
        return None
    ink |= find_faint_strokes(coverage)
    left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
    if (min_width := round(_MIN_TRACED_WIDTH * max(width, height))) > 1:
        coverage = widen_thin_strokes(coverage, min_width)
        left, top, width, height = cv2.boundingRect((ink | to_ink(coverage)).view(np.uint8))
    pixels = np.pad(coverage, _BORDER_PIXELS)[
        top : top + height + 2 * _BORDER_PIXELS, left : left + width + 2 * _BORDER_PIXELS
    ]
    if max(pixels.shape) > _MAX_SIDE:
        pixels = _downscale_image(pixels, _MAX_SIDE / max(pixels.shape))
    box = (left, top, left + width, top + height)
    return GlyphCrop(coverage.shape[1], coverage.shape[0], box, zlib.compress(pixels.tobytes(), 1), pixels.shape[1])


def _downscale_image(pixels: NDArray[np.uint8], factor: float) -> NDArray[np.uint8]:
    size = [max(round(side * factor), 1) for side in pixels.shape[::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
