"""Rebuild the table behind `glyphfill suggest` from Debian's unicode-data: python scripts/extract_components.py"""

import bz2
from collections import defaultdict
from pathlib import Path

from glyphfill.charsets import get_gb2312
from glyphfill.suggestions import FEATURE_TABLE_PATH

UNIHAN_FILES = ("DictionaryLikeData", "IRGSources", "Readings")
UNIHAN_FIELDS = ("kRSUnicode", "kTotalStrokes", "kCangjie", "kFourCornerCode", "kPhonetic")


def read_unihan() -> dict[str, dict[str, str]]:
    records: dict[str, dict[str, str]] = defaultdict(dict)
    for name in UNIHAN_FILES:
        with bz2.open(Path("/usr/share/unicode", f"Unihan_{name}.txt.bz2"), "rt", encoding="utf-8") as lines:
            for code_point, field, value in (line.rstrip("\n").split("\t") for line in lines if line.startswith("U+")):
                records[chr(int(code_point[2:], 16))][field] = value
    return records


def format_row(character: str, record: dict[str, str]) -> str:
    radical, stroke_count, cangjie, four_corner_code, phonetic = (
        record.get(field, "").partition(" ")[0] for field in UNIHAN_FIELDS
    )
    common_flag = "1" if "kHanyuPinlu" in record else ""
    return "\t".join(
        (
            character,
            radical.partition(".")[0],
            stroke_count,
            cangjie,
            four_corner_code[:4],
            phonetic.strip("*x"),
            common_flag,
        )
    )


if __name__ == "__main__":
    unihan = read_unihan()
    FEATURE_TABLE_PATH.write_text(
        "".join(format_row(character, unihan[character]) + "\n" for character in get_gb2312()), "utf-8"
    )
