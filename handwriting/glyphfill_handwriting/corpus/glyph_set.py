"""Conversion of a corpus file to the input of training."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.errors import InputError
from glyphfill.raster.canvas import Coverage, compute_ink_boxes, to_ink
from glyphfill.samples import InputGlyphSet, SkippedItem, create_glyph_set_from_images
from glyphfill_handwriting.corpus.formats import open_file
from glyphfill_handwriting.corpus.gnt import UNLABELLED
from glyphfill_handwriting.corpus.resizing import normalise_contrast
from glyphfill_handwriting.references import has_reference
from glyphfill_handwriting.scans.normalisation import SIDE, normalise_centrelines
from glyphfill_handwriting.scans.skeleton import Skeleton

# In pixels of the stored image: large enough to remove aliasing, small enough to preserve one-pixel lines.
_BLUR_SIGMA = 0.6
_INK_THRESHOLD = 115
# One writer has a sample or two of each character.
_MAX_WRITER_SAMPLES_PER_CHARACTER = 10


def load_corpus_glyph_set(path: Path) -> InputGlyphSet:
    """Load the first sample of each character in a .hcl or .gnt file, as a glyph set named after the file."""
    file = open_file(path)
    images: dict[str, Coverage] = {}
    for character, offset in zip(file.characters, file.entries["offset"].tolist(), strict=True):
        if character not in images and (image := file.read_image(offset)).any():
            images[character] = normalise_contrast(image)
    unknown_characters = "".join(
        character for character in images if character == UNLABELLED or not has_reference(character)
    )
    if len(unknown_characters) == len(images):
        raise InputError(f"{path} holds no sample of any character.")
    # At this resolution, re-rendering skeletons merges dense strokes, so only their size and position are used.
    centrelines, line_width = normalise_centrelines(
        {c: Skeleton.from_ink(to_ink(image)) for c, image in images.items() if c not in unknown_characters}
    )
    em_images = {
        character: _upscale_to_box(
            images[character], np.stack([points.min(0) - line_width / 2, points.max(0) + line_width / 2]) + 0.5
        )
        for character, points in centrelines.items()
    }
    skipped = (
        [SkippedItem.from_characters(unknown_characters, "not labelled as a known character")]
        if unknown_characters
        else []
    )
    notes = []
    if len(file.entries) > _MAX_WRITER_SAMPLES_PER_CHARACTER * len(images):
        notes.append(
            f"{path} has {len(file.entries):,} samples of {len(images):,} characters, so it may concatenate many "
            "writers. The first sample of each character is used. For one writer's style, use a per-writer file."
        )
    return create_glyph_set_from_images(
        path.stem, em_images, is_handwritten=True, is_positioned=True, skipped_items=skipped, notes=notes
    )


def _upscale_to_box(image: Coverage, target_box: NDArray[np.floating]) -> Coverage:
    """Return an em square with the smoothed ink of `image` scaled to `target_box`, which holds two corners."""
    ink_box = compute_ink_boxes(image[None]).reshape(2, 2)
    scale = np.ptp(target_box, axis=0).max() / np.ptp(ink_box, axis=0).max()
    shift = target_box.mean(0) - 0.5 - scale * (ink_box.mean(0) - 0.5)
    upscaled = cv2.warpAffine(image, np.column_stack([scale * np.eye(2), shift]), (SIDE, SIDE), flags=cv2.INTER_CUBIC)
    sigma = _BLUR_SIGMA * max(scale, 1)
    # The lookup table sharpens the blurred edge to about one pixel.
    lookup_table = (127.5 + (np.arange(256) - _INK_THRESHOLD) * 2 * sigma).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(cv2.GaussianBlur(upscaled, (0, 0), sigma), lookup_table), np.uint8)
