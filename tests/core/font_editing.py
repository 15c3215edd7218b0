"""Simulated font editor operations: conversions, and edits of single points."""

import random

import ufo2ft
import ufoLib2
from fontTools.cu2qu.ufo import font_to_quadratic
from fontTools.pens.pointPen import PointToSegmentPen, SegmentToPointPen
from fontTools.pens.qu2cuPen import Qu2CuPen
from fontTools.pens.recordingPen import DecomposingRecordingPen, RecordingPointPen
from fontTools.pens.roundingPen import RoundingPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.transformPen import TransformPen
from fontTools.ttLib import TTFont


def import_font(path, scale=1.0, merge_curves=True):
    """A UFO with only the shapes, code points and description, and with new names, orders and start points."""
    font, ufo, rng = TTFont(path), ufoLib2.Font(), random.Random(0)
    ufo.info.familyName, ufo.info.unitsPerEm = "Edited", round(1000 * scale)
    ufo.info.openTypeNameDescription = font["name"].getDebugName(10)
    glyph_set, cmap_items = font.getGlyphSet(), list(font.getBestCmap().items())
    for index, (code_point, name) in enumerate(rng.sample(cmap_items, len(cmap_items))):
        glyph, recording = ufo.newGlyph(f"g{index}"), DecomposingRecordingPen(glyph_set)
        glyph.unicodes, glyph.width = [code_point], round(glyph_set[name].width * scale)
        glyph_set[name].draw(recording)
        pen = RoundingPen(glyph.getPen())
        if merge_curves:
            pen = Qu2CuPen(pen, scale, all_cubic=True, reverse_direction=True)
        recording.replay(TransformPen(pen, (scale, 0, 0, scale, 0, 0)))
        rng.shuffle(glyph.contours)
        for contour in glyph:
            start_index = rng.randrange(len(contour))
            contour.points = contour.points[start_index:] + contour.points[:start_index]
    return ufo


def convert_font(path, output, **options):
    """Import `path` and export it as `output`. A UFO gets quadratic curves."""
    ufo = import_font(path, **options)
    if output.suffix == ".ufo":
        font_to_quadratic(ufo)
        ufo.save(output)
    elif output.suffix == ".ttf":
        ufo2ft.compileTTF(ufo).save(output)
    else:
        ufo2ft.compileOTF(ufo, optimizeCFF=ufo2ft.CFFOptimization.SPECIALIZE).save(output)
    return output


def find_glyph(ufo, character):
    return next(glyph for glyph in ufo if ord(character) in glyph.unicodes)


def move_points(path, characters, output, distance=1, on_curve=True):
    """Save a copy in which one point of each character is moved. It is off-curve only where the glyph has curves."""

    def select_index(on_curve_flags):
        return on_curve_flags.index(on_curve) if on_curve in on_curve_flags else 0

    if path.suffix == ".ufo":
        ufo = ufoLib2.Font.open(path)
        for character in characters:
            points = [point for contour in find_glyph(ufo, character) for point in contour]
            points[select_index([bool(point.type) for point in points])].y += distance
        ufo.save(output)
        return output
    font = TTFont(path)
    for name in (font.getBestCmap()[ord(character)] for character in characters):
        if "glyf" in font:
            glyph = font["glyf"][name]
            index = select_index([bool(flag & 1) for flag in glyph.flags])
            x, y = glyph.coordinates[index]
            glyph.coordinates[index] = (x, y + distance)
            continue
        recording, charstring = RecordingPointPen(), font["CFF "].cff.topDictIndex[0].CharStrings[name]
        charstring.draw(SegmentToPointPen(recording))
        indices = [index for index, (operator, _, _) in enumerate(recording.value) if operator == "addPoint"]
        index = indices[select_index([bool(recording.value[index][1][1]) for index in indices])]
        operator, ((x, y), *arguments), options = recording.value[index]
        recording.value[index] = (operator, ((x, y + distance), *arguments), options)
        pen = T2CharStringPen(charstring.width - charstring.private.nominalWidthX, None)
        recording.replay(PointToSegmentPen(pen))
        charstring.setProgram(pen.getCharString().program)
    font.save(output)
    return output
