"""The font that glyphs are added to: an input sfnt, an input UFO or a blank font."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Protocol

from ufoLib2 import Font

from glyphfill.errors import GlyphfillError
from glyphfill.fonts.glyph_compiler import Container
from glyphfill.fonts.sfnt.outline_tables import is_cid_keyed
from glyphfill.fonts.sfnt.parsing import open_editable_font, validate_sfnt
from glyphfill.fonts.ufo import compiler
from glyphfill.fonts.ufo.extraction import extract_ufo
from glyphfill.fonts.update import FontUpdate
from glyphfill.opentype.charstrings import CharstringPen
from glyphfill.opentype.outline import CurveType, Outline
from glyphfill.opentype.parsing import translate_font_errors
from glyphfill.samples.glyph_set import FontOrigin, InputGlyphSet, SfntOrigin, UfoOrigin


@dataclass(frozen=True)
class EditableUfo:
    font: Font
    names_by_character: Mapping[str, str]
    # Notes for the user on data that `font` lacks.
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_font(cls, font: Font, notes: list[str]) -> EditableUfo:
        return cls(font, {chr(code_point): str(glyph.name) for glyph in font for code_point in glyph.unicodes}, notes)


class TargetFont(Protocol):
    @property
    def curve_type(self) -> CurveType:
        """The curve type of the output."""

    @property
    def is_cid_keyed(self) -> bool:
        """Whether the output has a CID-keyed CFF table."""

    @property
    def glyph_count(self) -> int: ...

    @property
    def exclusive_characters(self) -> frozenset[str]:
        """The characters whose glyph can be replaced without affecting another character or glyph."""

    @property
    def has_vertical_metrics(self) -> bool: ...

    def read_outline(self, character: str) -> Outline:
        """Return the outline of a mapped `character`, in the input's curve type."""

    def read_charstrings(self, excluded_characters: Collection[str]) -> dict[str, tuple[int, bytes]]:
        """Return the advance and charstring of each mapped character of the input, except `excluded_characters`."""

    def load_sfnt(self, update: FontUpdate) -> bytes:
        """Return the font as a TTF or OTF that `update` can be applied to."""

    def load_ufo(self, update: FontUpdate) -> EditableUfo:
        """Return the font as a UFO that `update` can be applied to."""

    def diagnose_errors(self) -> AbstractContextManager[None]:
        """Return a context that replaces an exception with `InputError` if the input is damaged."""


@dataclass(frozen=True)
class BlankTargetFont:
    """The target for image samples, or for a build without an input."""

    curve_type: CurveType
    is_cid_keyed = False
    glyph_count = compiler.BLANK_GLYPH_COUNT
    exclusive_characters = frozenset[str]()
    has_vertical_metrics = True

    def read_outline(self, character: str) -> Outline:
        raise KeyError(character)

    def read_charstrings(self, excluded_characters: Collection[str]) -> dict[str, tuple[int, bytes]]:
        return {}

    def load_sfnt(self, update: FontUpdate) -> bytes:
        return compiler.compile_blank_font(update.hanzi_placement, self.curve_type)

    def load_ufo(self, update: FontUpdate) -> EditableUfo:
        return EditableUfo.from_font(compiler.create_blank_ufo(update.hanzi_placement), [])

    def diagnose_errors(self) -> AbstractContextManager[None]:
        return nullcontext()


@dataclass(frozen=True)
class _InputTargetFont[Origin: FontOrigin](ABC):
    origin: Origin
    curve_type: CurveType

    @property
    def glyph_count(self) -> int:
        return self.origin.glyph_count

    @property
    def exclusive_characters(self) -> frozenset[str]:
        return self.origin.exclusive_characters

    @property
    def has_vertical_metrics(self) -> bool:
        return self.origin.has_vertical_metrics

    def read_outline(self, character: str) -> Outline:
        font = self.origin.harfbuzz_font
        glyph_id = font.get_nominal_glyph(ord(character))
        return Outline.from_draw_function(
            partial(font.draw_glyph_with_pen, glyph_id),
            font.get_glyph_h_advance(glyph_id),
            CurveType.QUADRATIC if "glyf" in font.face.table_tags else CurveType.CUBIC,
        )

    def read_charstrings(self, excluded_characters: Collection[str]) -> dict[str, tuple[int, bytes]]:
        font, charstrings = self.origin.harfbuzz_font, {}
        for code_point in font.face.unicodes:
            if chr(code_point) not in excluded_characters and (glyph_id := font.get_nominal_glyph(code_point)):
                font.draw_glyph_with_pen(glyph_id, pen := CharstringPen())
                charstrings[chr(code_point)] = (font.get_glyph_h_advance(glyph_id), pen.get_charstring())
        return charstrings

    @contextmanager
    def diagnose_errors(self) -> Iterator[None]:
        try:
            yield
        except GlyphfillError, OSError:
            raise
        except Exception:
            # Font libraries parse lazily, so damage can surface in any step. If the input is valid, this is a bug.
            with translate_font_errors(self.origin.path):
                self._validate_input()
            raise

    @abstractmethod
    def _validate_input(self) -> None:
        """Parse the entire input, and raise any exception if it is damaged."""


@dataclass(frozen=True)
class SfntTargetFont(_InputTargetFont[SfntOrigin]):
    is_cid_keyed: bool

    def load_sfnt(self, update: FontUpdate) -> bytes:
        return self.origin.sfnt

    def load_ufo(self, update: FontUpdate) -> EditableUfo:
        return EditableUfo.from_font(*extract_ufo(self.origin.sfnt, update.replaced_characters))

    def _validate_input(self) -> None:
        validate_sfnt(self.origin.sfnt)


@dataclass(frozen=True)
class UfoTargetFont(_InputTargetFont[UfoOrigin]):
    # These are compiled as empty glyphs, because they will be replaced.
    generated_characters: str
    is_cid_keyed = False

    @cached_property
    def compiled_sfnt(self) -> bytes:
        with self.diagnose_errors():
            return compiler.compile_input_ufo(self.origin, self.curve_type, self.generated_characters)

    def load_sfnt(self, update: FontUpdate) -> bytes:
        return self.compiled_sfnt

    def load_ufo(self, update: FontUpdate) -> EditableUfo:
        return EditableUfo(compiler.open_input_ufo(self.origin), self.origin.glyph_names)

    def _validate_input(self) -> None:
        Font.open(self.origin.path, lazy=False, validate=True)


def open_target_font(glyph_set: InputGlyphSet | None, suffix: str) -> TargetFont:
    """Parse or compile the input for an output with `suffix`, so that its errors are raised before generation."""
    container = Container.from_suffix(suffix)
    curve_type = CurveType.CUBIC if suffix in (".otf", ".ufo") else CurveType.QUADRATIC
    match glyph_set:
        case InputGlyphSet(origin=SfntOrigin() as origin):
            with translate_font_errors(origin.path):
                font, _ = open_editable_font(origin.sfnt)
                has_cids = is_cid_keyed(font)
            # WOFF2 supports both curve types, so the input's outlines and hints are preserved.
            if container is Container.WOFF2 and "CFF " in font:
                curve_type = CurveType.CUBIC
            keeps_cff_table = curve_type is CurveType.CUBIC and container is not Container.UFO
            return SfntTargetFont(origin, curve_type, is_cid_keyed=has_cids and keeps_cff_table)
        case InputGlyphSet(origin=UfoOrigin() as origin):
            target_font = UfoTargetFont(origin, curve_type, glyph_set.generated_characters)
            if container is not Container.UFO:
                # Compiles the UFO and caches the result.
                _ = target_font.compiled_sfnt
            return target_font
        case _:
            return BlankTargetFont(curve_type)
