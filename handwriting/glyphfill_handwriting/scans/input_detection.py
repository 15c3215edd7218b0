"""Detection of the inputs that are photos of pages. This needs none of the handwriting extra's libraries."""

from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from pathlib import Path

from glyphfill.errors import InputError
from glyphfill.samples import CONTACT_SHEET_NAME
from glyphfill.samples.images.file_names import escape_name, is_system_file, select_character_images
from glyphfill.samples.sample_set import MIN_SAMPLES
from glyphfill_handwriting.scans.markers import contains_sheet_markers
from glyphfill_handwriting.scans.photo_io import is_photo, read_images

_MIN_PAGE_BYTES = 12_000
_MIN_PAGE_SIDE = 600
_PROBE_COUNT = 3


def list_photos(paths: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """Return `paths` with each directory replaced by its photos, and the name and cause of each skipped entry."""
    photos, skipped = [], []
    inputs = dict.fromkeys(paths)
    for path in inputs:
        if not path.is_dir():
            photos.append(path)
            continue
        entries = _list_entries(path)
        if not entries:
            skipped.append(f"{path}: the directory is empty.")
        for entry in entries:
            if is_photo(entry):
                photos.append(entry)
            elif entry not in inputs:
                skipped.append(f"{path / escape_name(entry)}: {_explain_skip(entry)}.")
    return list(dict.fromkeys(photos)), skipped


def is_sample(path: Path) -> bool:
    """Whether `path` is an image of the character that it is named for."""
    return bool(select_character_images([path])) and path.is_file() and not _is_sheet_photo(path)


def is_scan_input(path: Path) -> bool:
    """Whether `path` is a photo of a page or a directory of such photos, not of character images."""
    if not path.is_dir():
        return is_photo(path)
    entries = [entry for entry in _list_entries(path) if entry.name != CONTACT_SHEET_NAME]
    named_images = select_character_images(entries)
    if _is_sheet_photo_set(named_images):
        return True
    if len(named_images) >= MIN_SAMPLES:
        return False
    page_count = sum(is_photo(entry) and _has_page_size(entry) for entry in entries if entry not in named_images)
    return len(named_images) < page_count


def _list_entries(directory: Path) -> list[Path]:
    return sorted(entry for entry in directory.iterdir() if not is_system_file(entry))


def _explain_skip(path: Path) -> str:
    if path.is_dir():
        return "it is a subdirectory. Pass it as another input to scan it"
    return "it is not a raster image or PDF file" if path.exists() else "it is a broken link"


def _is_sheet_photo_set(named_images: Collection[Path]) -> bool:
    """Names such as `a.jpg` and `一.jpg` are ambiguous, so the content decides."""
    paths = sorted(named_images)
    if len(paths) < MIN_SAMPLES:
        return any(map(_is_sheet_photo, paths))
    probes = paths[:: len(paths) // _PROBE_COUNT][:_PROBE_COUNT]
    return sum(map(_is_sheet_photo, probes)) > _PROBE_COUNT / 2


def _has_page_size(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > _MIN_PAGE_BYTES


def _is_sheet_photo(path: Path) -> bool:
    if _has_page_size(path):
        # The reader that gets an unreadable file reports it.
        with suppress(InputError), closing(read_images(path)) as images:
            _, photo = next(images)
            return max(photo.shape) >= _MIN_PAGE_SIDE and contains_sheet_markers(photo)
    return False
