"""The fraction of cells recovered from seeded synthetic photos: python -m benchmarks.scan_accuracy --help"""

import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks import simulated_camera as camera
from benchmarks.simulated_writer import PATCH_SIZE, SimulatedWriter, find_handwriting_fonts
from glyphfill.charsets import get_gb2312_level_1
from glyphfill_handwriting.scans.illumination import PIXELS_PER_MM
from glyphfill_handwriting.scans.pipeline import CaptureSet, classify_cells
from glyphfill_handwriting.scans.skeleton import Skeleton, compute_distance_map, rasterize_points
from glyphfill_handwriting.sheets import layout
from glyphfill_handwriting.sheets.pdf import PAPER_SIZES, write_sheet

TOLERANCE_MM = 0.5
# A cell is recovered if `compute_match_fraction` reaches this value, and the cell is not rejected.
MIN_MATCH_FRACTION = 0.9


@dataclass
class FilledPage:
    image: np.ndarray
    # Each character of the page, and its ink or None where the cell was left empty.
    ink_by_character: dict


def fill_page(
    pdf, page_index, characters, writer, pen="black", printer="grey", empty_probability=0.0, oversized_probability=0.0
):
    image, ink_by_character, rng = camera.render_page(pdf, page_index, printer), {}, writer.rng
    for cell_index, character in enumerate(characters):
        ink_by_character[character] = (
            None
            if rng.random() < empty_probability
            else writer.write_character(character, rng.random() < oversized_probability)
        )
        if ink_by_character[character] is not None:
            camera.draw_ink(image, cell_index, ink_by_character[character], pen, rng)
    return FilledPage(image, ink_by_character)


def align_ink(capture, expected_ink):
    """Return the padded `expected_ink`, its normalised correlation with the capture's ink, and the best offset."""
    padded_ink = np.pad(expected_ink > 0.5, PATCH_SIZE // 4)
    downscaled = [
        cv2.resize(ink.astype(np.float32), None, fx=0.5, fy=0.5) for ink in (padded_ink, np.pad(capture.ink, 2))
    ]
    _, overlap, _, offset = cv2.minMaxLoc(cv2.matchTemplate(*downscaled, cv2.TM_CCORR))
    return padded_ink, overlap / np.sqrt(downscaled[0].sum() * downscaled[1].sum()), 2 * np.array(offset)


def compute_match_fraction(capture, expected_ink):
    """Return the minimum of the capture's skeleton recall and precision against `expected_ink`."""
    padded_ink, _, offset = align_ink(capture, expected_ink)
    actual, expected = (
        rasterize_points(capture.skeleton.points + offset, len(padded_ink)),
        rasterize_points(Skeleton.from_ink(padded_ink).points - 2, len(padded_ink)),
    )
    tolerance_pixels = TOLERANCE_MM * PIXELS_PER_MM
    return min(
        (compute_distance_map(actual)[expected] <= tolerance_pixels).mean(),
        (compute_distance_map(padded_ink)[actual] <= tolerance_pixels).mean(),
    )


def evaluate_photo(seed, font, directory):
    """Print, fill in, photograph and scan one page. Return the outcome counts and a description of the photo."""
    rng = np.random.default_rng(seed)
    writer = SimulatedWriter.from_font(font, rng)
    candidates = rng.permutation(list(get_gb2312_level_1()))[:300]
    characters = writer.filter_supported_characters(candidates)[: layout.CELLS_PER_PAGE]
    write_sheet(characters, directory / "sheet.pdf", rng.choice(list(PAPER_SIZES)))
    pen, printer = rng.choice(list(camera.PEN_TRANSMITTANCES)), rng.choice(camera.PRINTERS)
    page = fill_page(
        directory / "sheet.pdf", 0, characters, writer, pen, printer, empty_probability=0.05, oversized_probability=0.12
    )
    if rng.random() < 0.2:
        camera.draw_occlusion(page.image, (*layout.MARKER_BOUNDS[:4], *layout.CODE_BOUNDS)[rng.integers(6)])
    conditions = camera.CaptureConditions.create_random(
        rng, 4032 if seed % 20 == 0 else int(rng.choice([1600, 2000, 2400]))
    )
    suffix = rng.choice([".jpg", ".png", ".heic", ".tif", ".pdf"], p=[0.8, 0.05, 0.05, 0.05, 0.05])
    orientation = int(rng.choice([1, 3, 6, 8]))
    photo = camera.save_photo(
        camera.simulate_photo(page.image, conditions, rng), directory / f"photo{suffix}", orientation
    )

    capture_set = CaptureSet()
    capture_set.add_file(photo)
    rejected_cells = classify_cells(capture_set).rejected_cells
    captures = {capture.character: capture for capture in capture_set.captures}
    counts = Counter(photos=1, unread=not capture_set.codes)
    counts["misassigned"] = len(captures.keys() - page.ink_by_character.keys())
    for character, expected_ink in page.ink_by_character.items():
        counts["written" if expected_ink is not None else "empty"] += 1
        if character not in captures:
            counts["not found"] += expected_ink is not None
        elif expected_ink is None:
            counts["ink in an empty cell"] += 1
            counts["misassigned"] += character not in rejected_cells
        elif compute_match_fraction(captures[character], expected_ink) >= MIN_MATCH_FRACTION:
            counts["falsely rejected" if character in rejected_cells else "recovered"] += 1
        else:
            counts["skeleton mismatch"] += 1
            matches = {
                c: align_ink(captures[character], ink)[1] for c, ink in page.ink_by_character.items() if ink is not None
            }
            counts["misassigned"] += max(matches, key=matches.get) != character
    return counts, f"{font.stem} {pen} {printer} {suffix} {conditions.long_side_pixels} px"


@click.command()
@click.option("--photos", "photo_count", default=200, show_default=True)
@click.option("--first-seed", default=3000, show_default=True)
def main(photo_count, first_seed):
    totals, fonts = defaultdict(Counter), find_handwriting_fonts()
    with tempfile.TemporaryDirectory() as directory:
        for seed in range(first_seed, first_seed + photo_count):
            font = fonts[seed % len(fonts)]
            counts, description = evaluate_photo(seed, font, Path(directory))
            totals[font.stem].update(counts)
            if counts["recovered"] < counts["written"] or counts["ink in an empty cell"]:
                print(f"seed {seed}: {dict(+counts)} {description}", flush=True)
    for name, total in (*totals.items(), ("All", sum(totals.values(), Counter()))):
        recovered_fraction = total["recovered"] / total["written"]
        print(f"{name}: {recovered_fraction:.2%} recovered, {total['misassigned']} misassigned, {dict(+total)}")


if __name__ == "__main__":
    main()
