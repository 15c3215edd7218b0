"""Rendering of a sheet as a PDF."""

import io
import re
import unicodedata
from pathlib import Path

import numpy as np
from PIL import Image
from reportlab.lib import pagesizes
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from glyphfill.errors import InputError
from glyphfill.files import read_prefix, require_replaceable_file, stage_output
from glyphfill.raster.canvas import CANVAS_SIZE, EM_PIXELS, Ink
from glyphfill.sources.library import bundled
from glyphfill_handwriting.references import has_reference, render_reference
from glyphfill_handwriting.sheets import layout
from glyphfill_handwriting.sheets.layout import Rectangle
from glyphfill_handwriting.sheets.page_code import PageCode, paginate_characters

PAPER_SIZES = {"a4": pagesizes.A4, "letter": pagesizes.LETTER}
_FONT_NAME = "kai"
_TITLE = "Glyphfill handwriting sheet"
_REPORTLAB_HEADER = re.compile(rb"%PDF-1\.\d\n%.{4} ReportLab Generated")
# The guide dots are smaller than any stroke, so segmentation discards them whatever the printer or copier.
_DOT_SIZE_MM, _DOT_PITCH_MM, _DOT_GREY = 0.24, 4 / 3, 0.3
_HINTS = {"Lu": "capital", "Ll": "small", "Nd": "digit"}
_WRITING_INSTRUCTIONS = (
    "Write each character in the box below it, in your everyday hand.",
    "Use one pen throughout. After a mistake, draw a large X over it.",
    "请用同一支笔，照平时的写法，把每个字写在它下方的格子里。",
    "写错了就在上面打个大叉。",
)
_SCANNING_INSTRUCTIONS = (
    "Photograph or scan the whole page, with its markers and codes.",
    "请拍下或扫描整页，包括四角的标记和二维码。",
    "glyphfill complete PHOTO... -o my-hand.ttf",
)


def write_sheet(characters: str, path: Path, paper_size: str = "a4", *, force: bool = False) -> int:
    """Write a PDF with a cell for each of the distinct `characters`, and return the page count."""
    codes = paginate_characters(characters)
    if unsupported_code_points := [f"U+{ord(c):04X}" for c in characters if not has_reference(c)]:
        code_point_list = ", ".join(unsupported_code_points[:10]) + (
            f" and {len(unsupported_code_points) - 10:,} more" if len(unsupported_code_points) > 10 else ""
        )
        raise InputError(f"No bundled font has a prompt glyph for {code_point_list}. Remove them from the list.")
    font = _register_font()
    width, height = PAPER_SIZES[paper_size]
    with stage_output(path, check=lambda: check_sheet_path(path, force)) as staging_path:
        canvas = Canvas(str(staging_path), (width, height), invariant=True)
        canvas.setTitle(_TITLE)
        for code in codes:
            # After this transform the unit is the millimetre, and the layout's `y` maps to -y.
            canvas.translate((width - layout.WIDTH_MM * mm) / 2, (height + layout.HEIGHT_MM * mm) / 2)
            canvas.scale(mm, mm)
            _draw_frame(canvas, code)
            for cell, character in enumerate(code.characters):
                _draw_guides(canvas, layout.get_writing_box(cell))
                _draw_prompt(canvas, layout.get_prompt_bounds(cell, character), character, font)
            canvas.showPage()
        canvas.save()
    return len(codes)


def check_sheet_path(path: Path, force: bool = False) -> None:
    """Raise `InputError` if a sheet cannot be written to `path`, or would replace anything but a blank sheet."""
    if path.suffix.lower() != ".pdf":
        raise InputError(f"A sheet is a PDF, so {path} should end in .pdf.")
    require_replaceable_file(
        path,
        lambda target: force or _is_blank_sheet(target),
        "is not a blank sheet, so it may be filled in. Choose another path with -o, or pass --force to replace it.",
    )


def _is_blank_sheet(path: Path) -> bool:
    """A PDF editor either rewrites the file under its own header, or appends an update after the first %%EOF."""
    if not _REPORTLAB_HEADER.match(read_prefix(path, 64)):
        return False
    content, _, appended = path.read_bytes().partition(b"\n%%EOF\n")
    return f"/Title ({_TITLE})".encode() in content and b"/Annots" not in content and not appended


def _register_font() -> TTFont:
    if _FONT_NAME not in pdfmetrics.getRegisteredFontNames():
        pdfmetrics.registerFont(TTFont(_FONT_NAME, io.BytesIO(bundled(_FONT_NAME).sfnt)))
    return pdfmetrics.getFont(_FONT_NAME)


def _draw_frame(canvas: Canvas, code: PageCode) -> None:
    for marker, bounds in enumerate(layout.MARKER_BOUNDS):
        _draw_modules(canvas, bounds, layout.render_marker_modules(marker))
    for bounds in layout.CODE_BOUNDS:
        _draw_modules(canvas, bounds, code.render_qr_modules())
    _draw_lines(canvas, 20, 5, 5.5, f"Glyphfill  {code.page_number} / {code.page_count}")
    _draw_lines(canvas, 20, 12, 3.3, *_WRITING_INSTRUCTIONS)
    _draw_lines(canvas, 56, 236, 3.3, *_SCANNING_INSTRUCTIONS)


def _draw_modules(canvas: Canvas, bounds: Rectangle, modules: Ink) -> None:
    """Draw `modules` as one path, so that no seams appear between adjacent squares."""
    side = bounds.width / len(modules)
    path = canvas.beginPath()
    for row, column in np.argwhere(modules).tolist():
        path.rect(bounds.left + column * side, -bounds.top - (row + 1) * side, side, side)
    canvas.drawPath(path, stroke=0, fill=1)


def _draw_lines(canvas: Canvas, left: float, baseline: float, font_size: float, *lines: str) -> None:
    for index, line in enumerate(lines):
        canvas.setFont("Helvetica" if line.isascii() else _FONT_NAME, font_size)
        canvas.drawString(left, -baseline - 1.45 * font_size * index, line)


def _draw_guides(canvas: Canvas, box: Rectangle) -> None:
    canvas.setStrokeGray(_DOT_GREY)
    canvas.setLineWidth(_DOT_SIZE_MM)
    canvas.setDash([_DOT_SIZE_MM, _DOT_PITCH_MM - _DOT_SIZE_MM], _DOT_SIZE_MM / 2)
    canvas.rect(box.left, -box.top - box.height, box.width, box.height)


def _draw_prompt(canvas: Canvas, bounds: Rectangle, character: str, font: TTFont) -> None:
    em = bounds.height
    baseline = bounds.top + 0.84 * em
    if ord(character) in font.face.charToGlyph:
        canvas.setFont(_FONT_NAME, em)
        canvas.drawString(bounds.left, -baseline, character)
    else:
        # ReportLab cannot embed the other sources, whose outlines are PostScript.
        left, top, side, _ = Rectangle.create_square(
            bounds.left + em / 2, bounds.top + em / 2, em * CANVAS_SIZE / EM_PIXELS
        )
        canvas.drawImage(ImageReader(Image.fromarray(255 - render_reference(character))), left, -top - side, side, side)
    if bounds.width > em:
        default_hint = "" if character.isascii() else "全角"
        _draw_lines(
            canvas, bounds.left + 1.2 * em, baseline, 2.4, _HINTS.get(unicodedata.category(character), default_hint)
        )
