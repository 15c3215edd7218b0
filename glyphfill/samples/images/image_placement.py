"""Computing the size, position and advance of the glyph in each image.

Images are either cells, which share an aspect ratio and encode the glyph's position, or tight crops, which do not.
Metrics that an image lacks come from the reference glyph: the same character in the bundled sans.
"""

from collections import Counter
from collections.abc import Mapping
from statistics import median

import numpy as np

from glyphfill.charsets import is_hanzi
from glyphfill.raster.rasterizer import Extent
from glyphfill.samples.images.crops import GlyphCrop, GlyphImage
from glyphfill.sources.library import bundled

_UNITS_PER_EM = 1000
_CENTRE_X, _CENTRE_Y = 500, 380
# The longer side of a typical hanzi. A cell is used as the em square if that puts this size within the limits.
_HANZI_SIZE, _HANZI_SIZE_LIMITS = 880, (800, 1000)
_DEFAULT_EXTENT = Extent(40, -80, 960, 840, _UNITS_PER_EM)


def place_images(crops: Mapping[str, GlyphCrop], is_positioned: bool = False) -> dict[str, GlyphImage]:
    """With `is_positioned`, each cell is the em square, and is neither centred nor rescaled."""
    cells = _select_cells(crops)
    tight_crops = {character: crop for character, crop in crops.items() if character not in cells}
    extents = _place_cells(cells, is_positioned) | _place_tight_crops(tight_crops)
    # A cell has no baseline, so the position of a proportional glyph in it is unreliable.
    for character in (c for c in cells if not is_hanzi(c) and _get_reference_extent(c).advance < _UNITS_PER_EM):
        extents[character] = _align_to_reference(character, cells[character], _get_longer_side(extents[character]))
    return {character: GlyphImage(crop, extents[character]) for character, crop in crops.items()}


def _select_cells(crops: Mapping[str, GlyphCrop]) -> dict[str, GlyphCrop]:
    reference_crops = _select_hanzi_or_all(crops)
    aspect_ratio, height = (
        median(c.image_width / c.image_height for c in reference_crops),
        median(c.image_height for c in reference_crops),
    )

    def has_same_aspect_ratio(crop: GlyphCrop) -> bool:
        return abs(crop.image_width / crop.image_height / aspect_ratio - 1) < 0.025

    if sum(map(has_same_aspect_ratio, reference_crops)) < 0.8 * len(reference_crops):
        return {}
    return {
        character: crop
        for character, crop in crops.items()
        if has_same_aspect_ratio(crop) or (crop.image_height == height and not is_hanzi(character))
    }


def _place_cells(cells: Mapping[str, GlyphCrop], is_positioned: bool) -> dict[str, Extent]:
    """Apply one scale and one translation to all `cells`, which preserves their relative sizes and positions."""
    if not cells:
        return {}
    # In cell heights from the cell's centre, y down.
    boxes = {
        character: (np.array(c.box) - [c.image_width / 2, c.image_height / 2] * 2) / c.image_height
        for character, c in cells.items()
    }
    scale, x, y = float(_UNITS_PER_EM), 0.0, 0.0
    if not is_positioned and (hanzi_boxes := [box for character, box in boxes.items() if is_hanzi(character)]):
        left, top, right, bottom = np.median(hanzi_boxes, axis=0)
        size, x, y = max(right - left, bottom - top), (left + right) / 2, (top + bottom) / 2
        if not _HANZI_SIZE_LIMITS[0] <= size * _UNITS_PER_EM <= _HANZI_SIZE_LIMITS[1]:
            scale = _HANZI_SIZE / size
    extents = {}
    for character, box in boxes.items():
        left, top, right, bottom = ((box - [x, y] * 2) * [scale, -scale, scale, -scale]).tolist()
        extents[character] = Extent(
            _CENTRE_X + left, _CENTRE_Y + bottom, _CENTRE_X + right, _CENTRE_Y + top, _UNITS_PER_EM
        )
    return extents


def _place_tight_crops(crops: Mapping[str, GlyphCrop]) -> dict[str, Extent]:
    """Crops with a common scale keep their relative sizes. Individually resized ones get the reference sizes."""
    if not crops:
        return {}
    size_ratio = _HANZI_SIZE / _get_longer_side(_DEFAULT_EXTENT)
    scales = {
        c: size_ratio * _get_longer_side(_get_reference_extent(c)) / max(crop.width, crop.height)
        for c, crop in crops.items()
    }
    median_scale = median(_select_hanzi_or_all(scales))
    has_common_scale = _has_common_scale(
        _select_hanzi_or_all(crops), [scale / median_scale for scale in _select_hanzi_or_all(scales)]
    )
    return {
        character: _align_to_reference(
            character, crop, (median_scale if has_common_scale else scales[character]) * max(crop.width, crop.height)
        )
        for character, crop in crops.items()
    }


def _has_common_scale(crops: list[GlyphCrop], relative_scales: list[float]) -> bool:
    """Whether the sizes of `crops` are proportional to the reference sizes, and neither random nor constant."""
    _, same_size_count = Counter(max(crop.image_width, crop.image_height) for crop in crops).most_common(1)[0]
    plausible_count = sum(0.8 < scale < 1.3 for scale in relative_scales)
    return plausible_count >= 0.85 * len(crops) > same_size_count


def _align_to_reference(character: str, crop: GlyphCrop, longer_side: float) -> Extent:
    """Clamp `longer_side` around the reference glyph's, and use its side bearings and vertical position."""
    reference = _get_reference_extent(character)
    longer_side = float(np.clip(longer_side, 0.65 * _get_longer_side(reference), 1.3 * _get_longer_side(reference)))
    scale = longer_side / max(crop.width, crop.height)
    width, height = crop.width * scale, crop.height * scale
    if reference.advance >= _UNITS_PER_EM:
        left, advance = (reference.left + reference.right - width) / 2, reference.advance
    else:
        left, advance = reference.left, reference.advance + width - (reference.right - reference.left)
    if reference.advance < _UNITS_PER_EM and abs(reference.bottom) < 0.03 * _UNITS_PER_EM:
        bottom = reference.bottom
    else:
        # Scaling about the baseline preserves the fraction of the letter's height that is descender.
        bottom = (reference.bottom + reference.top - height) / 2
        if character.isalpha() and reference.advance < _UNITS_PER_EM:
            bottom = reference.bottom * height / (reference.top - reference.bottom)
    return Extent(left, bottom, left + width, bottom + height, round(advance))


def _get_reference_extent(character: str) -> Extent:
    return bundled("hei").rasterizer.get_extent(character) or _DEFAULT_EXTENT


def _get_longer_side(extent: Extent) -> float:
    return max(extent.right - extent.left, extent.top - extent.bottom)


def _select_hanzi_or_all[T](by_character: Mapping[str, T]) -> list[T]:
    return [value for character, value in by_character.items() if is_hanzi(character)] or list(by_character.values())
