"""Export of samples as one contact sheet, or as one image file each."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphfill.errors import InputError
from glyphfill.files import require_empty_directory, stage_output
from glyphfill.raster.canvas import Coverage
from glyphfill.raster.contact_sheet import render_contact_sheet
from glyphfill_handwriting.corpus.queries import Sample, load_glyphs
from glyphfill_handwriting.corpus.writer_file import SIDE

MAX_SHEET_SAMPLES = 20_000
_CAPTION_HEIGHT, _GAP = 14, 4


def render_sample_sheet(samples: Iterable[Sample]) -> Image.Image:
    """Caption each sample with its writer's id, or with its code point if all have the same writer."""
    selected = list(islice(samples, MAX_SHEET_SAMPLES + 1))
    if not selected:
        raise InputError("No sample matches, so there is nothing to draw.")
    if len(selected) > MAX_SHEET_SAMPLES:
        raise InputError(f"A contact sheet holds at most {MAX_SHEET_SAMPLES:,} samples. Narrow the query.")
    font = ImageFont.load_default_imagefont()

    @cache
    def render_caption(text: str) -> Coverage:
        caption_image = Image.new("L", (SIDE, _CAPTION_HEIGHT))
        ImageDraw.Draw(caption_image).text((2, 2), text.encode("ascii", "replace").decode()[-10:], 150, font)
        return np.asarray(caption_image)

    has_single_writer = selected[0].writer == selected[-1].writer
    captions = [render_caption(sample.code_point if has_single_writer else sample.writer.id) for sample in selected]
    cells = np.pad(np.concatenate([load_glyphs(selected), captions], 1), ((0, 0), (_GAP, _GAP), (_GAP, _GAP)))
    return render_contact_sheet(cells, column_count=max(20, int(np.sqrt(len(selected)))))


def save_sheet(samples: Iterable[Sample], path: Path) -> None:
    with stage_output(path) as staging_path:
        render_sample_sheet(samples).save(staging_path)


def save_images(samples: Iterable[Sample], output_directory: Path) -> int:
    """Save each sample at its stored size as `output_directory`/WRITER/U+6C38.png, and return the image count."""
    require_empty_directory(output_directory)
    image_count = 0
    with stage_output(output_directory) as staging_path:
        staging_path.mkdir()
        for writer, writer_samples in groupby(samples, lambda sample: sample.writer):
            file, character_counts = writer.open_file(), Counter[str]()
            (staging_path / writer.id).mkdir(parents=True)
            for sample in writer_samples:
                character_counts[sample.character] += 1
                suffix = f"-{character_counts[sample.character]}" if character_counts[sample.character] > 1 else ""
                Image.fromarray(~file.read_image(sample.offset)).save(
                    staging_path / writer.id / f"{sample.code_point}{suffix}.png"
                )
            image_count += character_counts.total()
    return image_count
