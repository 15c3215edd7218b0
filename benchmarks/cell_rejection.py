"""Cell rejection rates for defective and correct cells: python -m benchmarks.cell_rejection [FONT...]"""

from collections import Counter
from pathlib import Path

import click
import numpy as np

from benchmarks.simulated_writer import DEFECT_TYPES, SimulatedWriter, find_handwriting_fonts
from glyphfill.charsets import LATIN, PUNCTUATION, get_gb2312_level_1
from glyphfill_handwriting.scans.rejection import find_rejection_reasons
from glyphfill_handwriting.scans.skeleton import Skeleton

CELL_TYPES = ("correct", "wrong", *DEFECT_TYPES)
SHEET_COUNT = 5


def classify_sheet(writer, characters):
    """Simulate a sheet with two cells of each defect type. Yield each cell's type, and whether it is rejected."""
    cell_types = [*CELL_TYPES[1:], *CELL_TYPES[1:], *["correct"] * len(characters)][: len(characters)]
    cells = []
    for index, (character, cell_type) in enumerate(zip(characters, cell_types, strict=True)):
        ink = writer.write_character(characters[-1 - index] if cell_type == "wrong" else character)
        cells.append(
            (
                character,
                Skeleton.from_ink((writer.add_defect(ink, cell_type) if cell_type in DEFECT_TYPES else ink) > 0.5),
            )
        )
    return zip(cell_types, map(bool, find_rejection_reasons(cells)), strict=True)


def format_row(name, results):
    counts = Counter(results)
    return (
        f"| {name} | "
        + " | ".join(
            f"{counts[cell_type, True]} of {counts[cell_type, True] + counts[cell_type, False]}"
            for cell_type in CELL_TYPES
        )
        + " |"
    )


@click.command()
@click.argument("fonts", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(fonts):
    print(f"| Rejected | {' | '.join(CELL_TYPES)} |")
    hanzi_results, non_hanzi_results = [], []
    for seed, font in enumerate(fonts or find_handwriting_fonts()):
        results = []
        for sheet_index in range(SHEET_COUNT):
            writer = SimulatedWriter.from_font(font, np.random.default_rng([seed, sheet_index]))
            results += classify_sheet(
                writer,
                writer.filter_supported_characters(writer.rng.permutation(list(get_gb2312_level_1()))[:400])[:100],
            )
        non_hanzi_results += classify_sheet(
            writer,
            writer.filter_supported_characters(writer.rng.permutation(list(LATIN + PUNCTUATION))),
        )
        hanzi_results += results
        print(format_row(font.stem, results), flush=True)
    print(format_row("All hanzi", hanzi_results), format_row("Latin and punctuation", non_hanzi_results), sep="\n")


if __name__ == "__main__":
    main()
