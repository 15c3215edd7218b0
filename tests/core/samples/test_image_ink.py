"""Every encoding of a glyph gives the ink of the plain, opaque image."""

import cv2
import numpy as np
import pytest
import tifffile
from fontTools.pens.svgPathPen import SVGPathPen
from PIL import Image

from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.raster.svg import MAX_SVG_BYTES, MAX_SVG_ELEMENTS
from glyphfill.samples import open_input
from glyphfill.samples.images.binarisation import read_darkness_image
from glyphfill.sources.library import bundled
from glyphfill.tracing import trace

EM_CELL = Placement(1000, 1000 / CANVAS_SIZE, 0, 880, 1000)
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


def render_cell(character, size, source="hei"):
    return bundled(source).rasterizer.render_glyph(character, EM_CELL, size)


def read_coverage(path):
    return read_darkness_image(path).to_coverage(is_ink_dark_by_default=True)


def compute_iou(first, second):
    return np.minimum(first, second).sum() / np.maximum(first, second).sum()


def blend_colours(coverage, ink, background):
    weights = coverage[..., None] / 255
    return (weights * ink + (1 - weights) * background).round().astype(np.uint8)


def erase_matte(coverage, ink, matte):
    """Simulate an editor that deletes the pixels whose colour is exactly `matte`."""
    return np.dstack([blend_colours(coverage, ink, matte), (coverage > 0) * np.uint8(255)])


def erase_exterior(coverage, threshold):
    """Flood-fill selection, which leaves the counters opaque."""
    labels = cv2.connectedComponents((coverage <= threshold).view(np.uint8), connectivity=4)[1]
    return np.dstack([blend_colours(coverage, BLACK, WHITE), (labels != labels[0, 0]) * np.uint8(255)])


def colour_columns(coverage, colours):
    return np.dstack([np.broadcast_to(np.uint8(colours)[None], (*coverage.shape, 3)), coverage])


def draw_on_opaque_background(coverage, ink, background):
    alpha = np.zeros_like(coverage)
    alpha[2:-2, 2:-2] = 255
    return np.dstack([blend_colours(coverage, ink, background) * (alpha[..., None] // 255), alpha])


TRANSPARENT_ENCODINGS = {
    "black, white erased": lambda c: erase_matte(c, BLACK, WHITE),
    "red, white erased": lambda c: erase_matte(c, (220, 20, 20), WHITE),
    "yellow, white erased": lambda c: erase_matte(c, (255, 235, 0), WHITE),
    "light grey, white erased": lambda c: erase_matte(c, (180, 180, 180), WHITE),
    "white, black erased": lambda c: erase_matte(c, WHITE, BLACK),
    "blue, black erased": lambda c: erase_matte(c, (30, 60, 255), BLACK),
    "black, green erased": lambda c: erase_matte(c, BLACK, (0, 255, 0)),
    "opaque counters": lambda c: erase_exterior(c, 0),
    "opaque counters, with tolerance": lambda c: erase_exterior(c, 30),
    "premultiplied white": lambda c: np.dstack([blend_colours(c, WHITE, BLACK), c]),
    "black blended with white": lambda c: np.dstack([blend_colours(c, BLACK, WHITE), c]),
    "translucent": lambda c: colour_columns(c // 3, [BLACK] * len(c)),
    "two colours": lambda c: colour_columns(c, [BLACK if x < len(c) / 2 else (255, 235, 0) for x in range(len(c))]),
    "gradient": lambda c: colour_columns(c, np.linspace(BLACK, WHITE, len(c))),
    "light background": lambda c: draw_on_opaque_background(c, BLACK, (250, 240, 220)),
    "dark background": lambda c: draw_on_opaque_background(c, WHITE, (20, 20, 60)),
}


@pytest.mark.parametrize("encoding", TRANSPARENT_ENCODINGS)
def test_transparent_background_gives_opaque_coverage(tmp_path, encoding):
    for character, size, source in [*((c, 256, "hei") for c in "田口一我"), ("国", 64, "song"), ("永", 600, "kai")]:
        expected = render_cell(character, size, source)
        Image.fromarray(TRANSPARENT_ENCODINGS[encoding](expected)).save(tmp_path / "glyph.png", compress_level=1)
        assert compute_iou(read_coverage(tmp_path / "glyph.png"), expected) > 0.9, character


def test_two_ink_colours_with_erased_matte_are_both_kept(tmp_path):
    expected = render_cell("林", 256)
    pixels = erase_matte(expected, BLACK, WHITE)
    pixels[:, 128:] = erase_matte(expected, (255, 200, 0), WHITE)[:, 128:]
    Image.fromarray(pixels).save(tmp_path / "glyph.png")
    assert compute_iou(read_coverage(tmp_path / "glyph.png"), expected) > 0.9


@pytest.mark.parametrize("channel_count", [1, 3])
@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        (np.uint8, 0, 255),
        (np.uint16, 0, 255),
        (np.uint16, 0, 1023),
        (np.uint16, 300, 4095),
        (np.uint16, 0, 65535),
        (np.int16, -2000, 2000),
        (np.uint32, 0, 2**32 - 1),
        (np.float16, 0, 1),
        (np.float32, 0, 1),
        (np.float32, -1, 1),
        (np.float32, 0, 4095),
        (np.float64, 0, 1),
    ],
)
def test_deep_tiff_gives_8_bit_coverage(tmp_path, capfd, dtype, black, white, channel_count):
    expected = render_cell("永", 100)
    pixels = np.dstack([white + expected / 255 * (black - white)] * channel_count).squeeze().astype(dtype)
    tifffile.imwrite(tmp_path / "永.tif", pixels, photometric="rgb" if channel_count == 3 else "minisblack")
    assert compute_iou(read_coverage(tmp_path / "永.tif"), expected) > 0.97
    assert not capfd.readouterr().err


@pytest.mark.parametrize("options", [{"byteorder": ">"}, {"bigtiff": True}, {"compression": "zlib"}])
def test_deep_tiff_layouts_are_read_upright(tmp_path, options):
    expected = render_cell("永", 100)
    orientation = (274, "H", 1, 6, True)
    tifffile.imwrite(tmp_path / "永.tif", np.rot90(~expected) * np.uint16(16), extratags=[orientation], **options)
    assert compute_iou(read_coverage(tmp_path / "永.tif"), expected) > 0.97


DEEP_LAYOUTS = {
    "planar": (lambda c: np.stack([~c * np.uint16(16)] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
    "grey and alpha": (lambda c: np.dstack([c * 0, c * np.uint16(257)]), {"extrasamples": ["unassalpha"]}),
    "rotated half float": (lambda c: np.rot90(~c).astype(np.float16), {"extratags": [(274, "H", 1, 6, True)]}),
    "private tag": (lambda c: ~c * np.uint16(16), {"extratags": [(50838, "I", 1, 5, True)]}),
    "hot pixel": (lambda c: np.where(np.arange(c.size).reshape(c.shape), ~c / 255, 50), {}),
    "NaN background": (lambda c: np.where(c, ~c / 255, np.nan), {}),
}


@pytest.mark.parametrize("layout", DEEP_LAYOUTS)
def test_unusual_deep_tiff_gives_8_bit_coverage(tmp_path, capfd, layout):
    expected, (encode, options) = render_cell("永", 100), DEEP_LAYOUTS[layout]
    tifffile.imwrite(tmp_path / "永.tif", encode(expected), **{"photometric": "minisblack"} | options)
    assert compute_iou(read_coverage(tmp_path / "永.tif"), expected) > 0.97
    assert not capfd.readouterr().err


@pytest.mark.parametrize("channel_count", [1, 3])
def test_12_bit_png_gives_8_bit_coverage(tmp_path, channel_count):
    expected = render_cell("永", 100)
    cv2.imencode(".png", np.dstack([~expected * np.uint16(16)] * channel_count))[1].tofile(tmp_path / "永.png")
    assert compute_iou(read_coverage(tmp_path / "永.png"), expected) > 0.97


def test_deep_tiff_with_only_noise_is_blank(tmp_path):
    tifffile.imwrite(tmp_path / "永.tif", np.random.default_rng(0).normal(3900, 30, (100, 100)).astype(np.uint16))
    assert read_coverage(tmp_path / "永.tif").max() == 0


def test_light_stroke_is_kept_but_guides_and_shadow_are_not(tmp_path):
    coverage = np.zeros((300, 300), np.uint8)
    coverage[:, :70] = 110
    coverage[150, 90:] = 70
    coverage[30:130, 100:280] = 255
    coverage[240:246, 120:220] = 115
    Image.fromarray(~coverage).save(tmp_path / "glyph.png")
    actual = read_coverage(tmp_path / "glyph.png")
    assert actual[240:246, 120:220].min() > 100
    assert not actual[:, :70].any()
    assert not actual[150].any()


def write_svg(path, body, attributes='viewBox="0 0 1000 1000"', prolog=""):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    path.write_text(f"{prolog}<svg {namespaces} {attributes}>{body}</svg>", encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("fill", "background", "attributes"),
    [
        ("black", "", 'viewBox="0 0 1000 1000"'),
        ("white", "", 'width="20mm" height="20mm" viewBox="0 0 1000 1000"'),
        ("#c00", '<rect width="100%" height="100%" fill="white"/>', 'width="1000" height="1000"'),
        ("currentColor", "", 'width="9000000" height="9000000" viewBox="0 0 1000 1000"'),
    ],
)
def test_filled_svg_path_gives_glyph_coverage(tmp_path, fill, background, attributes):
    pen = SVGPathPen(None)
    trace(render_cell("国", 256), EM_CELL).draw(pen)
    body = f'{background}<path transform="matrix(1 0 0 -1 0 880)" fill="{fill}" d="{pen.getCommands()}"/>'
    actual = read_coverage(write_svg(tmp_path / "国.svg", body, attributes))
    assert compute_iou(actual, render_cell("国", len(actual))) > 0.97


def test_stroked_svg_path_keeps_width_and_aspect_ratio(tmp_path):
    body = '<style>.pen {stroke: blue; stroke-width: 8; fill: none}</style><path class="pen" d="M14 32H114"/>'
    actual = read_coverage(write_svg(tmp_path / "一.svg", body, 'viewBox="0 0 128 64"'))
    assert actual.shape == (512, 1024)
    assert cv2.boundingRect((actual > 127).view(np.uint8)) == (112, 224, 800, 64)


def test_svg_reads_no_other_file(tmp_path):
    Image.new("L", (10, 10)).save(tmp_path / "black.png")
    image = f'<image width="500" height="500" xlink:href="{tmp_path}/black.png"/>'
    body = f'<g display="none"><g id="a">{image}</g></g><use href="#a"/><path d="M600 600H900V700H600Z"/>'
    actual = read_coverage(write_svg(tmp_path / "一.svg", body))
    assert actual.any()
    assert not actual[:500, :500].any()


def test_unsupported_svg_files_are_skipped_with_reasons(tmp_path):
    bar = '<path d="M100 400H900V500H100Z"/>'
    (tmp_path / "bar.txt").write_text(bar)
    write_svg(tmp_path / "一.svg", bar)
    write_svg(tmp_path / "二.svg", f'{bar}<image href="other.png" width="9" height="9"/>')
    write_svg(tmp_path / "三.svg", f"{bar}<text>三</text>")
    write_svg(tmp_path / "四.svg", bar + " " * MAX_SVG_BYTES)
    write_svg(tmp_path / "五.svg", bar * MAX_SVG_ELEMENTS)
    write_svg(tmp_path / "六.svg", "&bar;", prolog=f'<!DOCTYPE svg [<!ENTITY bar SYSTEM "{tmp_path}/bar.txt">]>')
    write_svg(tmp_path / "七.svg", "<path")
    write_svg(tmp_path / "八.svg", "")
    write_svg(tmp_path / "九.svg", "<g>" * 900 + bar + "</g>" * 900)
    write_svg(tmp_path / "十.svg", "".join(f'<use id="a{index}" href="#a{index + 1}"/>' for index in range(100)))
    write_svg(tmp_path / "百.svg", '<filter id="f"><feGaussianBlur/></filter>' + '<path filter="url(#f)"/>' * 40)
    glyph_set = open_input(tmp_path)
    assert glyph_set.characters == "一"
    assert {skipped.item: skipped.reason for skipped in glyph_set.skipped_items} == {
        "bar.txt": "not an image in a supported format",
        "二.svg": "an SVG file with a linked or embedded image, where only paths are read",
        "三.svg": "an SVG file with text that is not converted to paths",
        "四.svg": "over 4 MB, the limit for an SVG file",
        "五.svg": "over 10,000 elements, the limit for an SVG file",
        "六.svg": "not a readable image",
        "七.svg": "not a readable image",
        "八.svg": "blank",
        "百.svg": "over 32 filter operations, the limit for an SVG file",
        "九.svg": "nested over 64 levels deep, the limit for an SVG file",
        "十.svg": "nested over 64 levels deep, the limit for an SVG file",
    }
