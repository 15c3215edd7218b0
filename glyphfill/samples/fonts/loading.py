"""Reading a font file or a UFO into an `InputGlyphSet`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import uharfbuzz as hb
from fontTools.ttLib import TTFont

from glyphfill.errors import InputError
from glyphfill.opentype.faces import Face
from glyphfill.opentype.parsing import parse_font, parse_table, read_table_data, report_input_errors, wrap_parser_errors
from glyphfill.opentype.table_tags import RECORD_TABLE_TAG
from glyphfill.provenance.classification import classify_provenance
from glyphfill.provenance.fingerprints import Fingerprinter
from glyphfill.provenance.record import parse_record
from glyphfill.provenance.store import RecordStore
from glyphfill.raster.canvas import EM_SQUARE, scale_placement
from glyphfill.samples.canvas_fitting import fit_canvas
from glyphfill.samples.fonts.inventory import build_inventory
from glyphfill.samples.fonts.ufo import open_ufo
from glyphfill.samples.glyph_set import (
    MAX_SAMPLES,
    InputGlyphSet,
    SfntOrigin,
    UfoOrigin,
    format_characters,
    sort_hanzi_by_level,
)

_MAX_LISTED_CHARACTERS = 200


def read_font(path: Path, face: Face, have_rights: bool, store: RecordStore) -> InputGlyphSet:
    with report_input_errors(path):
        font = parse_font(face.sfnt, lazy=True)
        # Not decompiled, so that a malformed OS/2 table can still be repaired on output.
        fs_type = int.from_bytes(read_table_data(font, "OS/2")[8:10])
        _check_licence(path, fs_type, have_rights)
        origin = SfntOrigin(
            path, face.sfnt, hb.Face(face.sfnt).glyph_count, _find_exclusive_characters(font, face.sfnt), "vmtx" in font
        )
        names = parse_table(font, "name") if "name" in font else None
        name, description = (names.getBestFamilyName(), names.getDebugName(10)) if names else ("", "")
        record = read_table_data(font, RECORD_TABLE_TAG)
        return _create_glyph_set(name, origin, record, description, store, notes=face.notes)


def read_ufo(path: Path, have_rights: bool, store: RecordStore) -> InputGlyphSet:
    with report_input_errors(path):
        ufo = open_ufo(path)
        fs_type_bits = ufo.info.get("openTypeOS2Type", ())
        _check_licence(path, sum(1 << bit for bit in range(16) if bit in fs_type_bits), have_rights)
        name, description = ufo.info.get("familyName"), ufo.info.get("openTypeNameDescription")
        return _create_glyph_set(
            name, ufo.origin, ufo.record, description, store, vertical_advances=ufo.vertical_advances
        )


def _check_licence(path: Path, fs_type: int, have_rights: bool) -> None:
    # If several bits are set, the least restrictive applies.
    if fs_type & 0xE == 0x2 and not have_rights:
        raise InputError(
            f"{path} is marked as having a restricted licence (fsType), which forbids changing it. "
            "If you hold the rights to it, add --have-rights."
        )


def _find_exclusive_characters(font: TTFont, sfnt: bytes) -> frozenset[str]:
    harfbuzz_font = hb.Font(hb.Face(sfnt))
    glyphs = {
        chr(code_point): harfbuzz_font.get_nominal_glyph(code_point) for code_point in harfbuzz_font.face.unicodes
    }
    reference_counts = Counter([0, *glyphs.values()])
    if "glyf" in font:
        # Glyph indices replace the glyph names, which are slow to compute.
        font.setGlyphOrder(list(range(harfbuzz_font.face.glyph_count)))
        with wrap_parser_errors():
            glyf = font["glyf"]
            component_indices = [index for glyph in glyf.glyphs.values() for index in glyph.getComponentNames(glyf)]
        reference_counts.update(component_indices)
    return frozenset(character for character, glyph in glyphs.items() if reference_counts[glyph] == 1)


def _create_glyph_set(
    name: str | None,
    origin: SfntOrigin | UfoOrigin,
    record: bytes,
    description: str | None,
    store: RecordStore,
    *,
    notes: Iterable[str] = (),
    vertical_advances: Mapping[str, int] | None = None,
) -> InputGlyphSet:
    rasterizer, inventory = origin.rasterizer, build_inventory(origin)
    fingerprinter = Fingerprinter(origin.sfnt, vertical_advances)
    provenance = classify_provenance(fingerprinter, inventory.extents, parse_record(record), description or "", store)
    # A generated glyph that a composite or another character references must not be regenerated.
    generated = set(provenance.generated_characters) & origin.exclusive_characters
    uncertain = set(provenance.generated_characters + provenance.uncertain_characters) - generated
    redrawn = set(provenance.redrawn_characters)
    hanzi = _select_samples(inventory.extents.keys() - inventory.aliased_characters - generated - uncertain, redrawn)
    centring_characters = hanzi or sort_hanzi_by_level(inventory.extents)[:MAX_SAMPLES]
    placement = (
        rasterizer.compute_centred_placement(centring_characters)
        if centring_characters
        else scale_placement(EM_SQUARE, rasterizer.units_per_em)
    )
    sample_characters, placement, oversized_items = fit_canvas(
        {c: inventory.extents[c] for c in hanzi}, placement, redrawn
    )
    return InputGlyphSet(
        name or origin.path.stem,
        origin,
        "".join(character for character in inventory.extents if character not in generated),
        sample_characters,
        placement,
        generated_characters="".join(sorted(generated)),
        uncertain_characters="".join(sorted(uncertain)),
        is_handwritten=provenance.is_handwritten,
        skipped_items=(*inventory.skipped_items, *oversized_items),
        notes=(*notes, *provenance.notes, *_describe_provenance(generated, uncertain)),
        redrawn_characters=provenance.redrawn_characters,
    )


def _select_samples(candidates: set[str], redrawn: set[str]) -> str:
    """Every hanzi of `redrawn`, and the most common other `candidates` up to a total of `MAX_SAMPLES`."""
    required = sort_hanzi_by_level(redrawn)
    return sort_hanzi_by_level(
        required + sort_hanzi_by_level(candidates - redrawn)[: max(MAX_SAMPLES - len(required), 0)]
    )


def _describe_provenance(generated: set[str], uncertain: set[str]) -> Iterator[str]:
    if generated:
        yield f"Generated by an earlier run, and to be regenerated: {len(generated):,} of the glyphs."
    if uncertain:
        listed = format_characters("".join(sorted(uncertain)), _MAX_LISTED_CHARACTERS)
        yield f"Generated by an earlier run and possibly edited, so kept but not trained on: {listed}."
