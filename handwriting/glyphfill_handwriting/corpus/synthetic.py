"""A synthetic corpus in HCL2000's format, made by distorting font glyphs."""

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.errors import InputError
from glyphfill.files import require_empty_directory, stage_output
from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.samples import read_source_sfnt
from glyphfill_handwriting.corpus.distortion import WriterDistortion
from glyphfill_handwriting.corpus.hcl import write_hcl
from glyphfill_handwriting.corpus.traits import Traits
from glyphfill_handwriting.corpus.writer_file import Handwriting

# The longer side of a font's median glyph, in canvas pixels. Script fonts leave much of the em empty.
_MEDIAN_GLYPH_SIZE = 104


def create_synthetic_corpus(
    output_directory: Path,
    train_fonts: Sequence[Path],
    test_fonts: Sequence[Path],
    train_writer_count: int = 30,
    test_writer_count: int = 20,
    characters: str | None = None,
    seed: int = 0,
    on_writer: Callable[[], object] = lambda: None,
) -> None:
    """Write hh001.hcl... and xx001.hcl... to `output_directory`, assigning fonts to writers round-robin."""
    require_empty_directory(output_directory)
    sfnts = {font: read_source_sfnt(font, 0) for font in (*train_fonts, *test_fonts)}
    train_families = {_read_family_name(sfnts[font]) for font in train_fonts}
    if shared_families := train_families & {_read_family_name(sfnts[font]) for font in test_fonts}:
        raise InputError(f"{min(shared_families)} is both a training and a test font. Use disjoint font families.")
    requested = "".join(c for c in get_gb2312_level_1() if characters is None or c in characters)
    splits = ("hh", train_fonts, train_writer_count), ("xx", test_fonts, test_writer_count)
    with stage_output(output_directory) as staging_path:
        staging_path.mkdir()
        for split_index, (prefix, fonts, writer_count) in enumerate(splits):
            for font_index, font in enumerate(fonts[:writer_count]):
                rendered = _render_glyphs(font, Rasterizer(sfnts[font]), requested)
                for writer_number in range(font_index + 1, writer_count + 1, len(fonts)):
                    generator = np.random.default_rng((seed, split_index, writer_number))
                    distortion = WriterDistortion.create_random_distortion(generator)
                    distorted = replace(rendered, glyphs=distortion.distort_glyphs(rendered.glyphs, generator))
                    write_hcl(
                        staging_path / f"{prefix}{writer_number:03}.hcl",
                        distorted,
                        _generate_traits(generator),
                        synthetic=True,
                    )
                    on_writer()


def _read_family_name(sfnt: bytes) -> str:
    font = TTFont(io.BytesIO(sfnt), lazy=True)
    return str(font["name"].getBestFamilyName()) if "name" in font else "A font without a name"


def _render_glyphs(font: Path, rasterizer: Rasterizer, characters: str) -> Handwriting:
    """Render `characters` on the canvas, at twice the corpus size, omitting those that the font lacks."""
    extents = {character: extent for character in characters if (extent := rasterizer.get_extent(character))}
    if not extents:
        raise InputError(f"{font} has none of the requested characters, which must be in level 1 of GB 2312.")
    left, bottom, right, top = np.median([(e.left, e.bottom, e.right, e.top) for e in extents.values()], axis=0)
    units_per_pixel = max(right - left, top - bottom) / _MEDIAN_GLYPH_SIZE
    placement = Placement(
        rasterizer.units_per_em,
        units_per_pixel,
        (left + right - CANVAS_SIZE * units_per_pixel) / 2,
        (bottom + top + CANVAS_SIZE * units_per_pixel) / 2,
        advance=0,
    )
    glyphs = {c: glyph for c in extents if (glyph := rasterizer.render_glyph(c, placement)) is not None}
    return Handwriting("".join(glyphs), np.stack(list(glyphs.values())))


def _generate_traits(generator: np.random.Generator) -> Traits:
    """Return random codes with the paper's group counts. They are independent of the writer's distortion."""
    return Traits(*generator.integers(1, (2, 6, 10, 5), endpoint=True).tolist())
