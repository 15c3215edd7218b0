"""The changes that the sfnt writer or the UFO writer applies to a target font."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from glyphfill.fonts.glyph_compiler import CompiledGlyph
from glyphfill.fonts.names import Naming
from glyphfill.raster.canvas import Placement


@dataclass(frozen=True)
class FontUpdate:
    # By character, in code point order, which keeps `cmap` small.
    glyphs: Mapping[str, CompiledGlyph]
    # The subset of `glyphs` that is generated. The others are traced from the user's images.
    generated_characters: str
    # Input glyphs that may be generated, which the next run must also exclude from training.
    uncertain_characters: str
    # The subset of `glyphs` that replaces an empty, placeholder or previously generated glyph.
    replaced_characters: frozenset[str]
    # Maps punctuation marks to their vertical forms, for those that have no substitution rule yet.
    vertical_forms: Mapping[str, str]
    naming: Naming
    # The canvas centred on the font's hanzi.
    hanzi_placement: Placement
    # Glyphs that the designer redrew after generation, which remain samples in every later run.
    redrawn_characters: str = ""


def create_glyph_name(character: str, used_names: Collection[str]) -> str:
    name = f"uni{ord(character):04X}" if ord(character) < 0x10000 else f"u{ord(character):X}"
    while name in used_names:
        name += ".new"
    return name
