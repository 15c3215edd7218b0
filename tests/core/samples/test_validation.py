import cv2
import numpy as np
import pytest

from glyphfill.errors import InputError
from glyphfill.raster.canvas import CANVAS_SIZE, EM_PIXELS, EM_SQUARE
from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.samples import create_glyph_set_from_images, open_input
from glyphfill.samples.sample_set import SampleSet
from glyphfill.samples.validation import require_trainable_samples
from glyphfill.sources.library import bundled
from tests.resources import ROOT, require_system_font

CHARACTERS = "永国我的是人在有和大中道家新物水"
LARGE_SIZE = 4 * CANVAS_SIZE


def render_glyphs(rasterizer, size, characters=CHARACTERS):
    placement = rasterizer.compute_centred_placement(characters)
    return {character: rasterizer.render_glyph(character, placement, size) for character in characters}


def create_samples(glyphs):
    resized = [cv2.resize(glyph, (CANVAS_SIZE, CANVAS_SIZE), interpolation=cv2.INTER_AREA) for glyph in glyphs.values()]
    return SampleSet("".join(glyphs), np.stack(resized), EM_SQUARE)


def create_disc(radius):
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def create_pixel_glyphs(cells_per_em, is_round, dot_size):
    """`dot_size` is a fraction of a cell."""
    cell_size = 10
    offsets = np.abs(np.arange(-cell_size, cell_size) + 0.5) * 2 / cell_size
    dot = ((np.hypot if is_round else np.maximum)(offsets[:, None], offsets) <= dot_size).view(np.uint8)
    glyphs = {}
    for character, bitmap in render_glyphs(
        bundled("hei").rasterizer, round(cells_per_em * CANVAS_SIZE / EM_PIXELS)
    ).items():
        centres = np.zeros((len(bitmap) * cell_size + 3,) * 2, np.uint8)
        centres[5:-3:cell_size, 5:-3:cell_size] = (bitmap > 90) * 255
        glyphs[character] = cv2.dilate(centres, dot)
    return glyphs


@pytest.mark.parametrize("cells_per_em", [12, 16, 24, 32])
@pytest.mark.parametrize(("is_round", "dot_size"), [(False, 1), (False, 0.8), (True, 0.7), (True, 1)])
def test_pixel_font_is_rejected(cells_per_em, is_round, dot_size):
    with pytest.raises(InputError, match="pixel font"):
        require_trainable_samples(create_samples(create_pixel_glyphs(cells_per_em, is_round, dot_size)))


def test_large_images_of_pixel_font_are_rejected():
    with pytest.raises(InputError, match="pixel font"):
        require_trainable_samples(create_glyph_set_from_images("pixels", create_pixel_glyphs(24, False, 1)).samples)


@pytest.mark.parametrize("source", ["hei", "song", "kai"])
@pytest.mark.parametrize("line_width", [3, 7, 14])
def test_hollow_face_is_rejected(source, line_width):
    glyphs = render_glyphs(bundled(source).rasterizer, LARGE_SIZE)
    hollow_glyphs = {c: cv2.dilate(glyph, create_disc(line_width)) - glyph for c, glyph in glyphs.items()}
    with pytest.raises(InputError, match="hollow face"):
        require_trainable_samples(create_samples(hollow_glyphs))


@pytest.mark.parametrize(
    "font_path",
    [
        "opentype/noto/NotoSansCJK-Bold.ttc",
        "truetype/lxgw-wenkai/LXGWWenKai-Light.ttf",
        "truetype/kouzan-mouhitsu/kouzan-mouhitsu-gyosho.ttf",
        "truetype/motoya-l-maruberi/MTLmr3m.ttf",
        "truetype/seto/setofont.ttf",
        "truetype/smiley-sans/SmileySans-Oblique.ttf",
        "truetype/wqy/wqy-microhei.ttc",
    ],
)
def test_ordinary_face_is_accepted(font_path):
    rasterizer = Rasterizer(require_system_font(font_path).read_bytes())
    for characters in (CHARACTERS, "一二三十口日田王工土", "口日田目回品昌晶冒中"):
        require_trainable_samples(create_samples(render_glyphs(rasterizer, CANVAS_SIZE, characters)))


def test_demo_font_is_accepted():
    require_trainable_samples(open_input(ROOT / "demo/sample.ttf").samples)


def test_textured_ink_is_accepted():
    has_ink = np.random.default_rng(0).random((CANVAS_SIZE, CANVAS_SIZE)) > 0.15
    glyphs = render_glyphs(bundled("hei").rasterizer, CANVAS_SIZE)
    require_trainable_samples(create_samples({character: glyph * has_ink for character, glyph in glyphs.items()}))


@pytest.mark.parametrize("source", ["hei", "song"])
@pytest.mark.parametrize("size", [16, 24, 32, 48, 64])
def test_small_images_are_accepted(source, size):
    antialiased = render_glyphs(bundled(source).rasterizer, size)
    bilevel = {character: (glyph > 90) * np.uint8(255) for character, glyph in antialiased.items()}
    for images in (antialiased, bilevel):
        require_trainable_samples(create_glyph_set_from_images("small", images).samples)
