"""The scan pipeline: from photos of pages to one sample per character, and a report of the other cells."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from glyphfill.charsets import parse_characters
from glyphfill.errors import InputError
from glyphfill.raster.canvas import Coverage
from glyphfill_handwriting.references import has_reference
from glyphfill_handwriting.scans.attempts import ClassifiedCapture, select_captures
from glyphfill_handwriting.scans.cells import read_cells
from glyphfill_handwriting.scans.illumination import Mask
from glyphfill_handwriting.scans.input_detection import list_photos
from glyphfill_handwriting.scans.normalisation import normalise_samples
from glyphfill_handwriting.scans.pages import Page, find_pages
from glyphfill_handwriting.scans.photo_io import MAX_PAGES, read_images, read_timestamp
from glyphfill_handwriting.scans.rejection import compute_reference_features, find_rejection_reasons
from glyphfill_handwriting.scans.skeleton import Skeleton
from glyphfill_handwriting.sheets.layout import COLUMN_COUNT
from glyphfill_handwriting.sheets.page_code import PageCode


@dataclass(frozen=True)
class CellCapture:
    """One non-empty cell in one photo."""

    character: str
    # The file, row and column, for messages.
    location: str
    # Cropped to its bounding box.
    ink: Mask
    skeleton: Skeleton
    # The x and y of the crop within the cell's window, in pixels.
    ink_origin: tuple[int, int]
    code: PageCode
    blur_mm: float
    # When the photo was taken, as a POSIX timestamp.
    timestamp: float


@dataclass(frozen=True)
class RejectedCell:
    capture: CellCapture
    reason: str


@dataclass
class CaptureSet:
    """The cells and page codes of all photos, before classification."""

    captures: list[CellCapture] = field(default_factory=list)
    codes: list[PageCode] = field(default_factory=list)
    empty_characters: set[str] = field(default_factory=set)
    # The name and the error of each unreadable photo.
    read_errors: list[str] = field(default_factory=list)
    # For each directory entry that is not a photo, its path and the cause.
    skipped_entries: list[str] = field(default_factory=list)

    def add_file(self, path: Path) -> None:
        try:
            for name, photo in read_images(path):
                for page in find_pages(photo):
                    if isinstance(page, InputError):
                        self.read_errors.append(f"{name}: {page}.")
                    else:
                        self._add_page(name, page, read_timestamp(path))
        except InputError as error:
            self.read_errors.append(f"{path}: {error}.")

    def _add_page(self, name: str, page: Page, timestamp: float) -> None:
        if len(self.codes) == MAX_PAGES:
            raise InputError(f"it exceeds the limit of {MAX_PAGES} pages per scan")
        self.codes.append(page.code)
        for cell, cell_ink in read_cells(page).items():
            character = page.code.characters[cell]
            if cell_ink is None:
                self.empty_characters.add(character)
            else:
                left, top, width, height = cv2.boundingRect(cell_ink.mask.view(np.uint8))
                ink = cell_ink.mask[top : top + height, left : left + width].copy()
                location = f"{name}, row {cell // COLUMN_COUNT + 1}, column {cell % COLUMN_COUNT + 1}"
                skeleton, blur_mm = Skeleton.from_ink(ink), page.measure_blur(cell)
                self.captures.append(
                    CellCapture(character, location, ink, skeleton, (left, top), page.code, blur_mm, timestamp)
                )


@dataclass(frozen=True)
class Scan:
    """The result of a scan.

    Each of `characters` is in exactly one of `samples`, `rejected_cells`, `empty_characters` and `occluded_characters`.
    """

    # The characters of all pages that were read, in sheet order.
    characters: str
    # Each accepted character's normalised, positioned em square.
    samples: dict[str, Coverage]
    rejected_cells: dict[str, RejectedCell]
    empty_characters: str
    occluded_characters: str
    missing_pages: list[str]
    read_errors: list[str]
    skipped_entries: list[str]
    # For each character that was written more than once, which attempt is used.
    attempt_messages: list[str]

    def generate_messages(self) -> Iterator[str]:
        """Yield the messages for the user, one line each."""
        yield from (f"Skipped {entry}" for entry in self.skipped_entries)
        yield from (f"Could not read {photo}" for photo in self.read_errors)
        yield from (f"No photo shows {pages}." for pages in self.missing_pages)
        if self.occluded_characters:
            yield f"Covered, or outside the photo: {self.occluded_characters}"
        if self.empty_characters:
            yield f"Empty: {self.empty_characters}"
        yield from self.attempt_messages
        for character, rejected_cell in self.rejected_cells.items():
            yield f"Left out {character}, which looks like {rejected_cell.reason}: {rejected_cell.capture.location}"
        if self.rejected_cells:
            yield "Add --keep CHARACTERS to use them, or write again: glyphfill sheet --text CHARACTERS -o again.pdf"


# The matrices are small, so BLAS thread synchronisation makes a scan several times slower on a busy machine.
@threadpool_limits.wrap(1, "blas")
def scan_photos(paths: Sequence[Path], keep: str = "") -> Scan:
    """Scan one writer's photos, or directories of them. Characters in `keep` are used even if rejected."""
    keep = parse_characters(keep, "--keep")
    photos, skipped = list_photos(paths)
    if len(photos) > MAX_PAGES:
        raise InputError(f"Got {len(photos):,} photos, and the limit is {MAX_PAGES}. Pass only the sheet's pages.")
    capture_set = CaptureSet(skipped_entries=skipped)
    with ThreadPoolExecutor(1) as executor:
        # `classify_cells` needs these cached features, which take as long as one page.
        executor.submit(compute_reference_features, True)
        for photo in photos:
            capture_set.add_file(photo)
    return classify_cells(capture_set, keep)


def classify_cells(capture_set: CaptureSet, keep: str = "") -> Scan:
    captures = [capture for capture in capture_set.captures if has_reference(capture.character)]
    reasons = find_rejection_reasons([(capture.character, capture.skeleton) for capture in captures])
    selections = select_captures(map(ClassifiedCapture, captures, reasons, strict=True), capture_set.codes, keep)
    accepted: dict[str, Skeleton] = {}
    rejected_cells: dict[str, RejectedCell] = {}
    for character, selection in selections.items():
        if (reason := selection.selected.rejection_reason) and character not in keep:
            rejected_cells[character] = RejectedCell(selection.selected.capture, reason)
        else:
            accepted[character] = selection.selected.capture.skeleton
    codes = sorted(set(capture_set.codes), key=lambda code: (code.sheet_checksum, code.page_number))
    characters = "".join(dict.fromkeys(character for code in codes for character in code.characters))
    missing_characters = [
        character for character in characters if character not in accepted and character not in rejected_cells
    ]
    return Scan(
        characters,
        samples=normalise_samples(
            {character: accepted[character] for character in characters if character in accepted}
        ),
        rejected_cells={c: rejected_cells[c] for c in characters if c in rejected_cells},
        empty_characters="".join(
            character for character in missing_characters if character in capture_set.empty_characters
        ),
        occluded_characters="".join(
            character for character in missing_characters if character not in capture_set.empty_characters
        ),
        missing_pages=list(_describe_missing_pages(codes)),
        read_errors=capture_set.read_errors,
        skipped_entries=capture_set.skipped_entries,
        attempt_messages=[
            message for c in characters if c in accepted and (message := selections[c].describe_alternatives())
        ],
    )


def _describe_missing_pages(codes: list[PageCode]) -> Iterator[str]:
    sheets: dict[tuple[int, int], list[PageCode]] = defaultdict(list)
    for code in codes:
        sheets[code.sheet_checksum, code.page_count].append(code)
    for (_, page_count), found_codes in sheets.items():
        if missing := sorted(set(range(1, page_count + 1)) - {code.page_number for code in found_codes}):
            page_list = ("pages " if len(missing) > 1 else "page ") + ", ".join(map(str, missing))
            yield f"{page_list} of the {page_count}-page sheet that has {found_codes[0].characters[:3]}"
