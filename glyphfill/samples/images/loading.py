"""Reading images into an `InputGlyphSet`: a directory of files named by character, or arrays in memory."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glyphfill.errors import InputError
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.raster.image_errors import UnusableImageError
from glyphfill.samples.canvas_fitting import fit_canvas
from glyphfill.samples.glyph_set import MAX_SAMPLES, ImageOrigin, InputGlyphSet, SkippedItem, sort_hanzi_by_level
from glyphfill.samples.images.binarisation import DarknessImage, read_darkness_image
from glyphfill.samples.images.crops import GlyphCrop, crop_glyph
from glyphfill.samples.images.file_names import (
    escape_name,
    get_stem,
    has_image_suffix,
    is_system_file,
    match_characters,
    parse_character,
    require_utf8_names,
)
from glyphfill.samples.images.image_placement import place_images

MAX_FILES = 70_000
# A file of this name marks its directory as handwriting.
HANDWRITTEN_MARKER = "handwritten.txt"
# A `HANDWRITTEN_MARKER` file that starts with this line declares each image to be a positioned em square.
POSITIONED_HEADER = "placement: em-square"
_FILE_NAME_EXAMPLES = "永.png, U+6C38.png or uni6C38.png"


def create_glyph_set_from_images(
    name: str,
    images: Mapping[str, NDArray[np.uint8]],
    *,
    is_handwritten: bool = True,
    is_positioned: bool = False,
    skipped_items: Iterable[SkippedItem] = (),
    notes: Iterable[str] = (),
) -> InputGlyphSet:
    """`images` has each character's em square at any resolution: 0 is background and 255 is ink.

    Unless `is_positioned`, all glyphs are centred and scaled together, by the median bounding box of the hanzi.
    """
    crops = {character: crop_glyph(image) for character, image in images.items()}
    blank_items = [SkippedItem(character, "blank") for character, crop in crops.items() if not crop]
    nonblank_crops = {character: crop for character, crop in crops.items() if crop}
    return _create_glyph_set(name, nonblank_crops, is_handwritten, is_positioned, [*skipped_items, *blank_items], notes)


def read_image_directory(directory: Path) -> InputGlyphSet:
    user_paths = (path for path in directory.iterdir() if not is_system_file(path))
    paths = sorted(itertools.islice(user_paths, MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise InputError(
            f"{directory} contains over {MAX_FILES:,} files, the limit. Keep one image for each character."
        )
    marker_path = directory / HANDWRITTEN_MARKER
    characters, skipped_items = _match_images([path for path in paths if path != marker_path])
    is_ink_dark = _is_ink_dark_in_majority(list(characters))
    candidates: defaultdict[str, dict[Path, GlyphCrop]] = defaultdict(dict)
    for path, character in characters.items():
        try:
            if crop := crop_glyph(read_darkness_image(path).to_coverage(is_ink_dark)):
                candidates[character][path] = crop
            else:
                skipped_items.append(SkippedItem(path.name, "blank"))
        except UnusableImageError as error:
            skipped_items.append(SkippedItem(path.name, str(error)))
    if not candidates:
        example = f" ({skipped_items[-1]})" if skipped_items else ""
        raise InputError(
            f"{directory} contains no usable image of a character{example}. Name each like {_FILE_NAME_EXAMPLES}."
        )
    crops = {}
    for character, duplicates in candidates.items():
        selected = _select_duplicate(duplicates)
        crops[character] = duplicates.pop(selected)
        skipped_items += [SkippedItem(path.name, f"{selected.name} is also {character}") for path in duplicates]
    is_positioned = _has_positioned_header(marker_path)
    return _create_glyph_set(directory.resolve().name, crops, marker_path.exists(), is_positioned, skipped_items)


def _has_positioned_header(marker_path: Path) -> bool:
    header = POSITIONED_HEADER.encode()
    with suppress(OSError):
        if marker_path.is_file():
            with marker_path.open("rb") as file:
                return file.read(len(header)) == header
    return False


def _match_images(paths: list[Path]) -> tuple[dict[Path, str], list[SkippedItem]]:
    """The character of each image that is named for one, and the reason for skipping each other path."""
    image_paths = [path for path in paths if has_image_suffix(path) and path.is_file()]
    require_utf8_names(image_paths)
    characters = match_characters(image_paths)
    return characters, [SkippedItem(escape_name(p), _get_skip_reason(p)) for p in paths if p not in characters]


def _get_skip_reason(path: Path) -> str:
    if path.is_dir():
        return "a directory"
    if not path.exists():
        return "a broken symbolic link"
    if has_image_suffix(path) and path.is_file():
        return f"not named by one character, like {_FILE_NAME_EXAMPLES}"
    return "not an image in a supported format"


def _select_duplicate(crops: Mapping[Path, GlyphCrop]) -> Path:
    """Prefer `永.png` to `永 copy.png`, and then the higher resolution."""
    return max(crops, key=lambda path: (bool(parse_character(get_stem(path))), crops[path].image_height))


def _is_ink_dark_in_majority(paths: list[Path]) -> bool:
    """The majority polarity of up to 16 of `paths`. It is the default for images of ambiguous polarity."""
    votes: Counter[bool] = Counter()
    for path in paths[:: len(paths) // 16 + 1]:
        try:
            votes[_is_ink_dark(read_darkness_image(path))] += 1
        except UnusableImageError:
            continue
    return votes[True] >= votes[False]


def _is_ink_dark(image: DarknessImage) -> bool:
    if image.is_ink_dark is not None:
        return image.is_ink_dark
    # Ink touches each side of a tight crop, but usually covers under half of the border.
    darkness = image.darkness
    return bool(np.concatenate([darkness[0], darkness[-1], darkness[:, 0], darkness[:, -1]]).mean() < 128)


def _create_glyph_set(
    name: str,
    crops: Mapping[str, GlyphCrop],
    is_handwritten: bool,
    is_positioned: bool,
    skipped_items: list[SkippedItem],
    notes: Iterable[str] = (),
) -> InputGlyphSet:
    images = place_images(crops, is_positioned) if crops else {}
    extents = {character: images[character].extent for character in sort_hanzi_by_level(images)[:MAX_SAMPLES]}
    sample_characters, placement, oversized_items = fit_canvas(extents, EM_SQUARE)
    return InputGlyphSet(
        name,
        ImageOrigin(images),
        "".join(images),
        sample_characters,
        placement,
        is_handwritten=is_handwritten,
        skipped_items=(*skipped_items, *oversized_items),
        notes=tuple(notes),
    )
