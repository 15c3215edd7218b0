"""CPU time and memory to write GB 18030-2000 in each format, and to read the result back.

    python -m benchmarks.fonts [--glyphs N] [FORMAT...]

The outlines are those of the bundled Song, so no style or tracing is involved. Each format runs in its own process.
"""

import argparse
import multiprocessing
import os
import pickle
import resource
import tempfile
import time
from pathlib import Path

from glyphfill.charsets import get_gb18030_2000
from glyphfill.fonts import plan_font
from glyphfill.fonts.target_font import open_target_font
from glyphfill.samples import open_input
from glyphfill.sources.library import DATA_DIRECTORY

SAMPLE_FONT = Path(__file__).parent.parent / "demo" / "sample.ttf"


def prepare_outlines(directory: Path, glyph_count: int) -> None:
    start_time = time.process_time()
    glyph_set = open_input(DATA_DIRECTORY / "song.woff2")
    sample_count = len(glyph_set.samples.characters)
    elapsed_s = time.process_time() - start_time
    print(f"{sample_count:,} samples from {len(glyph_set.characters):,} characters in {elapsed_s:.1f} s")
    song_font = open_target_font(glyph_set, ".ttf")
    outlines = {character: song_font.read_outline(character) for character in get_gb18030_2000()[:glyph_count]}
    (directory / "outlines.pickle").write_bytes(pickle.dumps(outlines))
    print(f"{glyph_count:,} glyphs of {sum(len(o.points) for o in outlines.values()) / glyph_count:.0f} points")


def measure_format(directory: Path, suffix: str) -> None:
    outlines = pickle.loads((directory / "outlines.pickle").read_bytes())
    glyph_set, output = open_input(SAMPLE_FONT), directory / f"font.{suffix}"
    start_time = time.process_time()
    plan = plan_font(output, glyph_set, "".join(outlines))
    glyphs = [plan.compiler.compile_glyph(character, outlines[character]) for character in plan.missing_characters]
    compile_end_time = time.process_time()
    plan.write_font(glyphs, glyph_set.placement)
    write_end_time = time.process_time()
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    if len(open_input(output).generated_characters) != len(glyphs):
        raise SystemExit(f"{output.name} does not record {len(glyphs):,} generated glyphs.")
    read_end_time = time.process_time()
    size_mb = sum(path.stat().st_size for path in (output.rglob("*.*") if output.is_dir() else [output])) / 1e6
    print(
        f"{suffix:6} compile {compile_end_time - start_time:5.1f} s  "
        f"write {write_end_time - compile_end_time:5.1f} s  peak {peak_mb:4.0f} MB  "
        f"file {size_mb:5.1f} MB  read back {read_end_time - write_end_time:5.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=["ttf", "otf", "woff2", "ufo"])
    parser.add_argument("--glyphs", type=int, default=len(get_gb18030_2000()))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        # Keep the provenance records out of the user's data directory.
        os.environ["XDG_DATA_HOME"] = temporary_directory
        for target, argument in (
            (prepare_outlines, arguments.glyphs),
            *((measure_format, suffix) for suffix in arguments.formats),
        ):
            process = multiprocessing.get_context("spawn").Process(
                target=target, args=(Path(temporary_directory), argument)
            )
            process.start()
            process.join()
            if process.exitcode:
                raise SystemExit(process.exitcode)


if __name__ == "__main__":
    main()
