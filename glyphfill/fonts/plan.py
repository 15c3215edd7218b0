"""Planning an output font before generation, and writing it afterwards."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from glyphfill.charsets import LATIN, PUNCTUATION, deduplicate_characters
from glyphfill.errors import InputError
from glyphfill.fonts.destination import FontDestination
from glyphfill.fonts.glyph_compiler import CompiledGlyph, Container, GlyphCompiler
from glyphfill.fonts.names import Naming, derive_family_name, validate_family_name
from glyphfill.fonts.saving import save_sfnt, save_ufo
from glyphfill.fonts.spacing import HanziSpacing, measure_hanzi_spacing
from glyphfill.fonts.target_font import TargetFont, open_target_font
from glyphfill.fonts.update import FontUpdate
from glyphfill.fonts.vertical_forms import VERTICAL_FORMS, create_vertical_form
from glyphfill.opentype.outline import CurveType
from glyphfill.provenance.store import RecordStore, get_default_store
from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE, Placement
from glyphfill.samples.fonts.ufo import MAX_NAMED_GLYPHS
from glyphfill.samples.glyph_set import FontOrigin, ImageOrigin, InputGlyphSet
from glyphfill.samples.images.crops import GlyphImage
from glyphfill.tracing.verification import describe_mismatches, trace_images

MAX_GLYPHS = 65_535


@dataclass(frozen=True)
class WrittenFont:
    path: Path
    family: str
    # All characters that have a glyph, and the subset that was generated.
    characters: str
    generated: str
    # The same glyphs as a TTF or OTF for any container, used to render a proof or a specimen.
    sfnt: bytes
    # Notes for the user on data that the output does not preserve.
    notes: tuple[str, ...]


@dataclass(frozen=True)
class FontPlan:
    destination: FontDestination
    glyph_set: InputGlyphSet | None
    naming: Naming
    # The characters to generate: those of the charset that the input lacks, those that an earlier run generated,
    # and Latin and punctuation if the target font is blank.
    missing_characters: str
    compiler: GlyphCompiler
    target_font: TargetFont
    # Maps each punctuation mark to the vertical form to derive from it.
    vertical_forms: Mapping[str, str]
    # Applies to generated outlines before they are compiled. None keeps the style's spacing.
    spacing: HanziSpacing | None
    store: RecordStore

    @property
    def output(self) -> Path:
        return self.destination.path

    @property
    def family(self) -> str:
        return self.naming.family

    @property
    def images(self) -> Mapping[str, GlyphImage]:
        """The user's glyphs if the input consists of images, otherwise empty."""
        return self.glyph_set.origin.images if self.glyph_set and isinstance(self.glyph_set.origin, ImageOrigin) else {}

    def write_font(self, glyphs: Iterable[CompiledGlyph], placement: Placement, squareness: float = 0.0) -> WrittenFont:
        """Write the target font with `glyphs`, any subset of `missing_characters` and `images` in any order.

        `placement` and `squareness` are the style's. `placement` sets the metrics of a font without samples, and
        `squareness` is used to trace the `images` that are not in `glyphs`.
        """
        hanzi_placement = (
            self.glyph_set.placement
            if self.glyph_set and self.glyph_set.sample_characters
            else self.compiler.convert_placement(placement)
        )
        existing_characters, previously_generated = (
            (self.glyph_set.characters, self.glyph_set.generated_characters) if self.glyph_set else ("", "")
        )
        compiled_glyphs = {glyph.character: glyph for glyph in glyphs if glyph.data}
        traced_glyphs, mismatched_characters = self._trace_images(compiled_glyphs, squareness)
        generated_glyphs = {
            character: compiled_glyphs[character]
            for character in self.missing_characters
            if character in compiled_glyphs
        }
        generated_glyphs |= self._compile_vertical_forms(generated_glyphs | traced_glyphs, hanzi_placement)
        # A previously generated glyph is kept if it was not regenerated.
        generated_glyphs |= {
            c: self.compiler.compile_glyph(c, self.target_font.read_outline(c))
            for c in previously_generated
            if c not in generated_glyphs
        }
        update = FontUpdate(
            glyphs=dict(sorted((generated_glyphs | traced_glyphs).items())),
            generated_characters="".join(sorted(generated_glyphs)),
            uncertain_characters=self.glyph_set.uncertain_characters if self.glyph_set else "",
            replaced_characters=self.target_font.exclusive_characters & generated_glyphs.keys(),
            vertical_forms={
                mark: form
                for mark, form in self.vertical_forms.items()
                if form in generated_glyphs and form not in previously_generated
            },
            naming=self.naming,
            hanzi_placement=hanzi_placement,
            redrawn_characters=self.glyph_set.redrawn_characters if self.glyph_set else "",
        )
        with self.destination.stage_font() as staged_path:
            if self.compiler.container is Container.UFO:
                sfnt, notes = save_ufo(staged_path, self.target_font, update, self.store)
            else:
                sfnt, notes = save_sfnt(staged_path, self.target_font, update, self.compiler.container, self.store)
        characters = "".join(sorted({*existing_characters, *generated_glyphs}))
        return WrittenFont(
            self.output,
            self.family,
            characters,
            update.generated_characters,
            sfnt,
            (*notes, *describe_mismatches(mismatched_characters)),
        )

    def _trace_images(
        self, compiled_glyphs: Mapping[str, CompiledGlyph], squareness: float
    ) -> tuple[dict[str, CompiledGlyph], str]:
        """Return the glyphs of `images`, reusing `compiled_glyphs`, and the characters that mismatch their images."""
        pending_characters = [character for character in self.images if character not in compiled_glyphs]
        traced_images = dict(
            zip(
                pending_characters,
                trace_images((self.images[c].render_at_native_size() for c in pending_characters), squareness),
                strict=True,
            )
        )
        glyphs = {
            c: compiled_glyphs.get(c) or self.compiler.compile_glyph(c, traced_images[c].outline) for c in self.images
        }
        return glyphs, "".join(character for character, image in traced_images.items() if not image.matches_image)

    def _compile_vertical_forms(
        self, added_glyphs: Mapping[str, CompiledGlyph], hanzi_placement: Placement
    ) -> dict[str, CompiledGlyph]:
        centre_y = round(hanzi_placement.top - CANVAS_SIZE / 2 * hanzi_placement.units_per_pixel)
        existing_characters = self.glyph_set.characters if self.glyph_set else ""
        form_glyphs = {}
        for mark, form in self.vertical_forms.items():
            outline = None
            if mark in added_glyphs:
                outline = added_glyphs[mark].outline
            elif mark in existing_characters:
                outline = self.target_font.read_outline(mark)
            if outline:
                form_glyphs[form] = self.compiler.compile_glyph(
                    form, create_vertical_form(mark, outline, centre_y, round(hanzi_placement.advance))
                )
        return form_glyphs


def plan_font(
    output: Path,
    glyph_set: InputGlyphSet | None,
    charset: str,
    *,
    family: str | None = None,
    inputs: Iterable[Path] = (),
    force: bool = False,
    store: RecordStore | None = None,
) -> FontPlan:
    """Plan the completion of `glyph_set` with `charset`. `store` defaults to the user's record store.

    Raises `InputError` for an unknown suffix, an unwritable or protected `output`, or too many glyphs.
    """
    font_paths = [glyph_set.origin.path] if glyph_set and isinstance(glyph_set.origin, FontOrigin) else []
    destination = FontDestination(output, (*font_paths, *inputs), force)
    destination.check_path()
    suffix, has_input_font = output.suffix.lower(), bool(font_paths)
    target_font = open_target_font(glyph_set, suffix)
    existing_characters, previously_generated = (
        (set(glyph_set.characters), set(glyph_set.generated_characters)) if glyph_set else (set(), set())
    )
    requested_characters = charset + (
        glyph_set.generated_characters if glyph_set and has_input_font else LATIN + PUNCTUATION
    )
    absent_characters = [
        character for character in deduplicate_characters(requested_characters) if character not in existing_characters
    ]
    added_characters = set(absent_characters) if has_input_font else {*absent_characters, *existing_characters}
    vertical_forms = {
        mark: form
        for mark, form in VERTICAL_FORMS.items()
        if form not in existing_characters
        and form not in charset
        and (form in previously_generated or (mark in added_characters and target_font.has_vertical_metrics))
    }
    _check_glyph_count(target_font, added_characters | set(vertical_forms.values()))
    is_derived = glyph_set is not None and has_input_font and family is None
    if family is None:
        family = derive_family_name(glyph_set.name) if glyph_set and is_derived else output.stem[:31]
    validate_family_name(family)
    naming = Naming(
        family, is_derived, *((glyph_set.sample_characters, glyph_set.is_handwritten) if glyph_set else ("", False))
    )
    missing_characters = "".join(
        character for character in absent_characters if character not in vertical_forms.values()
    )
    units_per_em = (glyph_set.placement if glyph_set else EM_SQUARE).units_per_em
    spacing = measure_hanzi_spacing(glyph_set) if glyph_set else None
    return FontPlan(
        destination,
        glyph_set,
        naming,
        missing_characters,
        GlyphCompiler(target_font.curve_type, units_per_em, Container.from_suffix(suffix)),
        target_font,
        vertical_forms,
        spacing,
        store or get_default_store(),
    )


def _check_glyph_count(target_font: TargetFont, added_characters: Collection[str]) -> None:
    max_glyph_count = (
        MAX_GLYPHS if target_font.curve_type is CurveType.QUADRATIC or target_font.is_cid_keyed else MAX_NAMED_GLYPHS
    )
    glyph_count = target_font.glyph_count + sum(
        character not in target_font.exclusive_characters for character in added_characters
    )
    if glyph_count > max_glyph_count:
        raise InputError(
            f"The font would have {glyph_count:,} glyphs, and this format's limit is {max_glyph_count:,}. "
            "Choose a smaller character set, or an input font with fewer glyphs."
        )
