"""Subset upstream fonts to the bundled sources: python scripts/cut_sources.py FONTS NAME...

FONTS is laid out like /usr/share/fonts, with Debian 12's fonts-noto-cjk, and fonts-lxgw-wenkai 1.511 from Debian 13.
Debian 12's WenKai lacks most of Extension A.
"""

import sys
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont, woff2

from glyphfill import charsets
from glyphfill.sources.library import DATA_DIRECTORY

UPSTREAM_FONTS = {
    "song": ("opentype/noto/NotoSerifCJK-Regular.ttc", 2),
    "hei": ("opentype/noto/NotoSansCJK-Regular.ttc", 2),
    "kai": ("truetype/lxgw-wenkai/LXGWWenKai-Regular.ttf", 0),
}
# WenKai maps 䞅 to the glyph of 賑.
EXCLUDED_CODE_POINTS = {"kai": {0x4785}}


def collect_code_points() -> set[int]:
    symbol_rows = b"".join(
        bytes((lead_byte, trail_byte)) for lead_byte in range(0xA1, 0xAA) for trail_byte in range(0xA1, 0xFF)
    )
    symbols = symbol_rows.decode("gb2312", "ignore")
    text = charsets.get_gb18030_2000() + charsets.OTHER_SCRIPTS + symbols
    return {*map(ord, text), *range(0xA1, 0x100), *range(0x3001, 0x3020), *range(0x3041, 0x3100), 0x2013, 0x20AC}


def subset_source(name: str, upstream_path: Path, face_index: int) -> None:
    font = TTFont(upstream_path, fontNumber=face_index, recalcTimestamp=False, recalcBBoxes=False)
    options = subset.Options(layout_features=[], hinting=False, name_IDs=[0, 1, 2, 4, 5, 6, 13, 14])
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "BASE", "vhea", "vmtx", "VORG"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=collect_code_points() - EXCLUDED_CODE_POINTS.get(name, set()))
    subsetter.subset(font)
    # The OFL keeps reserved names for unmodified fonts.
    family = f"Glyphfill {name.title()}"
    for record in font["name"].names:
        record.string = {1: family, 4: family, 6: family.replace(" ", "")}.get(record.nameID, record.string)
    if "CFF " in font:
        font["CFF "].cff.fontNames = [family.replace(" ", "")]
        font["CFF "].cff[0].FullName = font["CFF "].cff[0].FamilyName = family
    # Without the glyf transform, unpacking is one call to Brotli.
    font.flavor, font.flavorData = "woff2", woff2.WOFF2FlavorData(transformedTables=())
    font.save(DATA_DIRECTORY / f"{name}.woff2")


if __name__ == "__main__":
    for source in sys.argv[2:]:
        path, index = UPSTREAM_FONTS[source]
        subset_source(source, Path(sys.argv[1], path), index)
