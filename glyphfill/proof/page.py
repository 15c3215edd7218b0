"""Embedding the font, the page data, the style sheet and the script in one HTML file."""

import base64
import html
import json
from collections.abc import Callable
from pathlib import Path
from string import Template

from glyphfill import charsets
from glyphfill.files import stage_output
from glyphfill.fonts import WrittenFont
from glyphfill.proof.destination import encode_font_name
from glyphfill.proof.review import Review
from glyphfill.proof.specimen_text import interleave_hanzi, select_running_text
from glyphfill.styles.postprocessing import LOW_CONFIDENCE_THRESHOLD


def write_proof(
    path: Path, font: WrittenFont, review: Review, charset: str, check: Callable[[], object] = lambda: None
) -> None:
    """`charset` holds the requested characters. `check` is passed to `stage_output`."""
    generated_characters, ranked_characters = set(font.generated), review.ranked_characters
    sample_characters = "".join(character for character in font.characters if character not in generated_characters)
    page_data = {
        "samples": sample_characters,
        "generated": font.generated,
        "ranked": ranked_characters,
        "confidencePercent": [int(review.confidence[character] * 100) for character in ranked_characters],
        "lowConfidencePercent": LOW_CONFIDENCE_THRESHOLD * 100,
        "toRedraw": review.to_redraw,
        "unsupported": review.unsupported,
        "damaged": review.damaged,
        "retained": review.retained,
        "runningText": select_running_text(font.characters),
        "interleaved": interleave_hanzi(sample_characters, font.generated),
        "charsetCounts": _count_charset_glyphs(charset, set(sample_characters), generated_characters),
    }
    page = Template(_read_asset("proof.html")).substitute(
        family=html.escape(font.family),
        font_file=encode_font_name(font.path),
        style=_read_asset("proof.css"),
        script=_read_asset("proof.js"),
        page_data=json.dumps(page_data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c"),
    )
    # The font is most of the file, so it is encoded once and never copied into a string.
    prefix, suffix = page.encode().rsplit(b"@FONT@", 1)
    with stage_output(path, check=check) as staged_path, staged_path.open("wb") as file:
        file.writelines((prefix, base64.b64encode(font.sfnt), suffix))


def _count_charset_glyphs(
    charset: str, sample_characters: set[str], generated_characters: set[str]
) -> list[dict[str, str | int]]:
    charsets_by_name = {name: get_characters() for name, get_characters in charsets.CHARSETS_BY_NAME.items()}
    if charset not in charsets_by_name.values():
        charsets_by_name = {"Your list": charset, **charsets_by_name}
    charsets_by_name |= {"Latin and digits": charsets.LATIN, "Punctuation": charsets.PUNCTUATION, "Kana": charsets.KANA}
    return [
        {
            "name": name,
            "total": len(characters),
            "samples": len(sample_characters & set(characters)),
            "generated": len(generated_characters & set(characters)),
        }
        for name, characters in charsets_by_name.items()
    ]


def _read_asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
