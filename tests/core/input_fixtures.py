"""Unusual input fonts: legacy cmaps, tricky TrueType instructions and web font slices."""

import array
import io

import uharfbuzz as hb
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from fontTools.ttLib.tables.ttProgram import Program

from tests.core.font_fixtures import SAMPLE_CHARACTERS, save_font

# The slices overlap, as Fontsource's numbered and named subsets do.
SLICE_TEXTS = (SAMPLE_CHARACTERS[:5] + "AV", SAMPLE_CHARACTERS[4:9] + "Α", SAMPLE_CHARACTERS[9:] + "「", "AVfi ")


def create_subtable(platform_id, encoding_id, mapping, table_format=2):
    subtable = CmapSubtable.newSubtable(table_format)
    subtable.platformID, subtable.platEncID, subtable.language, subtable.cmap = platform_id, encoding_id, 0, mapping
    return subtable


def encode_cmap(font, platform_id=3, encoding_id=3, codec="gbk", table_format=2):
    """Replace the cmap of `font` by one subtable in `codec`. Returns the characters that it still maps."""
    mapping = {chr(code): name for code, name in font.getBestCmap().items() if chr(code).encode(codec, "ignore")}
    encoded = {int.from_bytes(character.encode(codec)): name for character, name in mapping.items()}
    font["cmap"].tables = [create_subtable(platform_id, encoding_id, encoded, table_format)]
    return set(mapping) - {" "}


def displace_contours(font, characters=SAMPLE_CHARACTERS, distance=256):
    """Shift each glyph's first contour along both axes, and add the instructions that shift it back."""
    font["cvt "] = newTable("cvt ")
    font["cvt "].values = array.array("h", [-distance])
    for character in characters:
        name = font.getBestCmap()[ord(character)]
        glyph = font["glyf"][name]
        left, top, point_count = glyph.xMin, glyph.yMax, glyph.endPtsOfContours[0] + 1
        shift = ["PUSH[ ]", *map(str, range(point_count)), "0", str(point_count), "SLOOP[ ]", "RCVT[ ]", "SHPIX[ ]"]
        glyph.program = Program()
        glyph.program.fromAssembly(["SVTCA[0]", *shift, "SVTCA[1]", *shift])
        for index in range(point_count):
            glyph.coordinates[index] = tuple(value + distance for value in glyph.coordinates[index])
        glyph.recalcBounds(font["glyf"])
        for tag, change in (("hmtx", glyph.xMin - left), ("vmtx", top - glyph.yMax)):
            advance, bearing = font[tag][name]
            font[tag][name] = (advance, bearing + change)
    font["maxp"].maxStackElements, font["maxp"].maxSizeOfInstructions = 600, 1500
    return font


def write_slices(sfnt, directory, texts=SLICE_TEXTS, flavor="woff2", face_index=0):
    directory.mkdir(exist_ok=True)
    paths = []
    for index, text in enumerate(texts):
        subset_input = hb.SubsetInput()
        subset_input.unicode_set.update(hb.Set(map(ord, text)))
        subset_input.layout_feature_tag_set.clear()
        subset_input.layout_feature_tag_set.invert()
        font = TTFont(io.BytesIO(subset_input.subset(hb.Face(sfnt, face_index)).blob.data), recalcBBoxes=False)
        font.flavor = flavor
        paths.append(save_font(font, directory / f"slice-{index}.{flavor or 'ttf'}"))
    return paths
