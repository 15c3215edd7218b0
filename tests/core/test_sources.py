from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from glyphfill import charsets
from glyphfill.errors import InputError
from glyphfill.raster.canvas import CANVAS_SIZE, EM_PIXELS, compute_ink_boxes, to_ink
from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.sources.library import Source, bundled
from glyphfill.sources.registry import (
    OWN_SOURCE_NAME,
    REGISTERED_SOURCES,
    SOURCE_EMBEDDING_ROW_COUNT,
    list_source_names,
)
from tests.resources import ROOT, require_system_font


@pytest.mark.parametrize("name", ["song", "hei"])
def test_complete_source_has_every_character_of_every_charset(name):
    assert all(map(bundled(name).rasterizer.get_extent, charsets.get_gb18030_2000()))


@pytest.mark.parametrize("name", list_source_names())
def test_other_scripts_are_rigid_and_do_not_touch_canvas_edge(name):
    glyphs = [bundled(name).draw(character) for character in charsets.OTHER_SCRIPTS]
    boxes = compute_ink_boxes(np.stack([glyph.coverage for glyph in glyphs]))
    assert all(glyph.rigid for glyph in glyphs)
    assert boxes.min() > 0
    assert boxes.max() < CANVAS_SIZE


@pytest.mark.parametrize("character", ["😀", " ", "\u3000", "\U0010ffff"])
def test_missing_or_blank_character_is_not_rendered_as_notdef(character):
    assert bundled("hei").draw(character) is None


def test_rasterizer_matches_pillow():
    path = ROOT / "demo" / "sample.ttf"
    rasterizer = Rasterizer(path.read_bytes())
    placement = rasterizer.compute_centred_placement("掌旬亭")
    image = Image.new("L", (CANVAS_SIZE, CANVAS_SIZE))
    origin = round(-placement.left / placement.units_per_pixel), round(placement.top / placement.units_per_pixel)
    ImageDraw.Draw(image).text(origin, "掌", 255, ImageFont.truetype(path, EM_PIXELS), anchor="ls")
    actual, expected = to_ink(rasterizer.render_glyph("掌", placement)), to_ink(np.asarray(image))
    assert (actual & expected).sum() / (actual | expected).sum() > 0.9


def test_source_is_thread_safe():
    def render_coverage(character):
        return bundled("song").draw(character).coverage

    characters = charsets.get_gb2312()[:1500]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(render_coverage, characters)), list(map(render_coverage, characters)))


def test_font_without_hanzi_is_rejected_as_source():
    with pytest.raises(InputError, match="too few common hanzi"):
        Source(require_system_font("truetype/dejavu/DejaVuSans.ttf").read_bytes())


def test_registry_keeps_pretrained_rows_and_stays_within_source_embedding():
    rows = {name: source.embedding_row for name, source in REGISTERED_SOURCES.items()}
    assert rows.items() >= {"song": 0, "hei": 1, "kai": 2}.items()
    assert set(rows.values()) == set(range(SOURCE_EMBEDDING_ROW_COUNT))
    assert OWN_SOURCE_NAME not in rows


def test_unknown_source_name_raises_error_that_lists_registered_names():
    with pytest.raises(InputError, match=r"'ming' is not a bundled source.*song, hei, kai"):
        bundled("ming")
