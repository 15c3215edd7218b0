"""Scan time for 12-megapixel photos of the default sheet: python -m benchmarks.scan_speed [DIRECTORY]

With DIRECTORY, the photos are generated there once and kept, so they can also be an input of `glyphfill complete`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from benchmarks import simulated_camera as camera
from benchmarks.scan_accuracy import fill_page
from benchmarks.simulated_writer import SimulatedWriter
from glyphfill.suggestions import suggest_characters
from glyphfill_handwriting.scans.pipeline import scan_photos
from glyphfill_handwriting.sheets.page_code import paginate_characters
from glyphfill_handwriting.sheets.pdf import write_sheet

# From Debian's fonts-arphic-gkai00mp. The other handwriting fonts are Japanese, and lack simplified characters.
HANDWRITING_FONT = Path("/usr/share/fonts/truetype/arphic-gkai00mp/gkai00mp.ttf")
RUN_COUNT = 5


def photograph_sheet(output_directory, work_directory):
    rng, characters = np.random.default_rng(0), suggest_characters(100)
    writer = SimulatedWriter.from_font(HANDWRITING_FONT, rng)
    write_sheet(characters, work_directory / "sheet.pdf")
    output_directory.mkdir(parents=True)
    for page_code in paginate_characters(characters):
        page = fill_page(
            work_directory / "sheet.pdf",
            page_code.page_number - 1,
            page_code.characters,
            writer,
            "blue",
            oversized_probability=0.1,
        )
        photo = camera.simulate_photo(page.image, camera.CaptureConditions.create_random(rng, 4032), rng)
        camera.save_photo(photo, output_directory / f"page-{page_code.page_number}.jpg", orientation=6)


def print_median_time(name, action):
    durations_s = []
    for _ in range(RUN_COUNT):
        start_time = time.perf_counter()
        action()
        durations_s.append(time.perf_counter() - start_time)
    print(f"{name}: {np.median(durations_s):.2f} s")


def run_scan_command(photos):
    with tempfile.TemporaryDirectory() as output_directory:
        subprocess.run(
            [sys.executable, "-m", "glyphfill_cli", "scan", *photos, "-o", output_directory],
            check=True,
            capture_output=True,
        )


@click.command()
@click.argument("photo_directory", metavar="[DIRECTORY]", required=False, type=click.Path(path_type=Path))
def main(photo_directory):
    with tempfile.TemporaryDirectory() as temporary_directory:
        photo_directory = photo_directory or Path(temporary_directory) / "photos"
        if not photo_directory.exists():
            photograph_sheet(photo_directory, Path(temporary_directory))
        photos = sorted(photo_directory.iterdir())
        print_median_time("One full page, in a running program", lambda: scan_photos(photos[:1]))
        print_median_time("One full page, the whole command", lambda: run_scan_command(photos[:1]))
        print_median_time("Both pages, the whole command", lambda: run_scan_command(photos))


if __name__ == "__main__":
    main()
