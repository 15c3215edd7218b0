"""Renaming the output font, so that it can be installed together with the input font."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from fontTools.ttLib import TTFont
from ufo2ft.fontInfoData import getAttrWithFallback
from ufoLib2.objects import Info
from ufoLib2.objects.info import NameRecord

from glyphfill.errors import InputError
from glyphfill.provenance.classification import add_credit

MAX_FAMILY_LENGTH = 63
# The limit of Windows for name ID 1, in UTF-16 code units.
_MAX_MENU_NAME_LENGTH = 31
_DIGEST_LENGTH = 4
_MAX_MENU_SUBFAMILY_LENGTH = 20
_WINDOWS, _UNICODE, _ENGLISH, _CHINESE = 3, 1, 0x409, 0x804
_FAMILY, _SUBFAMILY, _UNIQUE_ID, _FULL_NAME, _POSTSCRIPT_NAME = 1, 2, 3, 4, 6
_DESCRIPTION, _TYPOGRAPHIC_FAMILY, _TYPOGRAPHIC_SUBFAMILY = 10, 16, 17
# Every name ID that identifies the font. 18 to 25 are the Macintosh, CID, WWS and variations names.
_REPLACED_NAME_IDS = (
    *(_FAMILY, _SUBFAMILY, _UNIQUE_ID, _FULL_NAME, _POSTSCRIPT_NAME, _TYPOGRAPHIC_FAMILY, _TYPOGRAPHIC_SUBFAMILY),
    *(18, 20, 21, 22, 25),
)


@dataclass(frozen=True)
class Naming:
    family: str
    # Whether `family` is derived from the input's family name. If so, the localized names are derived too.
    is_derived: bool
    sample_characters: str
    is_handwritten: bool

    def format_description(self, description: str | None) -> str:
        return add_credit(description or "", self.sample_characters, self.is_handwritten)


def derive_family_name(original_family: str) -> str:
    """Foo becomes Foo Glyphfill, and that becomes Foo Glyphfill 2."""
    original_family = "".join(filter(str.isprintable, " ".join(original_family.split())))
    match = re.fullmatch(r"(.*) Glyphfill(?: (\d{1,6}))?", original_family)
    stem, suffix = (match[1], f" Glyphfill {int(match[2] or 1) + 1}") if match else (original_family, " Glyphfill")
    return stem[: _MAX_MENU_NAME_LENGTH - len(suffix)].rstrip() + suffix


def validate_family_name(family: str) -> None:
    if not family.strip() or len(family) > MAX_FAMILY_LENGTH or not family.isprintable():
        raise InputError(f"{family[:80]!r} is not a family name. Use 1 to {MAX_FAMILY_LENGTH} printable characters.")


def rename_sfnt(font: TTFont, naming: Naming) -> None:
    table = font["name"]
    subfamily = table.getBestSubFamilyName() or "Regular"
    original_records = [(r.nameID, r.langID, r.toUnicode("replace")) for r in table.names if r.platformID == _WINDOWS]
    names = _create_names(naming, subfamily, _get_legacy_subfamily(font["head"].macStyle), original_records)
    names[_DESCRIPTION, _ENGLISH] = naming.format_description(table.getDebugName(_DESCRIPTION))
    names[_UNIQUE_ID, _ENGLISH] = f"{font['head'].fontRevision:.3f};{names[_POSTSCRIPT_NAME, _ENGLISH]}"
    table.names = [
        record
        for record in table.names
        if record.nameID not in _REPLACED_NAME_IDS and (record.nameID != _DESCRIPTION or record.platformID == _WINDOWS)
    ]
    for (name_id, language), text in names.items():
        table.setName(text, name_id, _WINDOWS, _UNICODE, language)
    if "CFF " in font:
        cff = font["CFF "].cff
        top_dict = cff.topDictIndex[0]
        cff.fontNames = [names[_POSTSCRIPT_NAME, _ENGLISH]]
        # CFF's strings are ASCII.
        top_dict.FamilyName = naming.family if naming.family.isascii() else cff.fontNames[0]
        top_dict.FullName = names[_FULL_NAME, _ENGLISH] if names[_FULL_NAME, _ENGLISH].isascii() else cff.fontNames[0]
        for key in ("UniqueID", "XUID", "UIDBase"):
            top_dict.rawDict.pop(key, None)


def rename_ufo(info: Info, naming: Naming) -> None:
    subfamily = info.openTypeNamePreferredSubfamilyName or info.styleName or "Regular"
    records = info.openTypeNameRecords or []
    original_records = [(r.nameID, r.languageID, r.string) for r in records if r.platformID == _WINDOWS]
    names = _create_names(naming, subfamily, getAttrWithFallback(info, "styleMapStyleName").title(), original_records)
    info.familyName, info.styleName, info.styleMapFamilyName = naming.family, subfamily, names[_FAMILY, _ENGLISH]
    info.postscriptFontName = names[_POSTSCRIPT_NAME, _ENGLISH]
    info.openTypeNameDescription = naming.format_description(info.openTypeNameDescription)
    info.postscriptFullName = info.openTypeNameUniqueID = info.openTypeNameCompatibleFullName = None
    info.openTypeNamePreferredFamilyName = info.openTypeNameWWSFamilyName = info.macintoshFONDName = None
    info.openTypeNameRecords = [r for r in records if r.nameID not in (*_REPLACED_NAME_IDS, _DESCRIPTION)] + [
        NameRecord(name_id, _WINDOWS, _UNICODE, language, text)
        for (name_id, language), text in names.items()
        if language != _ENGLISH
    ]


def _create_names(
    naming: Naming, subfamily: str, legacy_subfamily: str, original_records: Iterable[tuple[int, int, str]]
) -> dict[tuple[int, int], str]:
    """Return names by name ID and Windows language ID. `legacy_subfamily` is Regular, Bold, Italic or Bold Italic."""
    families = {_CHINESE: naming.family} if re.search("[\u3400-\u9fff]", naming.family) else {}
    if naming.is_derived:
        family_name_ids = (_FAMILY, _TYPOGRAPHIC_FAMILY)
        families |= {
            language: derive_family_name(text)
            for name_id, language, text in sorted(original_records)
            if name_id in family_name_ids
        }
    families[_ENGLISH] = naming.family
    subfamily_words = [word for word in subfamily.split() if word not in (*legacy_subfamily.split(), "Regular")]
    names = {(_POSTSCRIPT_NAME, _ENGLISH): _create_postscript_name(naming.family, subfamily)}
    for language, family in families.items():
        names[_FAMILY, language] = _create_menu_name(family, subfamily_words)
        names[_SUBFAMILY, language] = legacy_subfamily
        names[_FULL_NAME, language] = " ".join([family, *subfamily_words, legacy_subfamily])
        if names[_FAMILY, language] != family:
            names[_TYPOGRAPHIC_FAMILY, language], names[_TYPOGRAPHIC_SUBFAMILY, language] = family, subfamily
    return names


def _create_menu_name(family: str, subfamily_words: list[str]) -> str:
    """Return name ID 1. If it must be truncated, a digest keeps it distinct from the names of other fonts."""
    name = " ".join([family, *subfamily_words])
    if _truncate_utf16(name, _MAX_MENU_NAME_LENGTH) == name:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:_DIGEST_LENGTH].upper()
    suffix = f" {digest} {_truncate_utf16(' '.join(subfamily_words), _MAX_MENU_SUBFAMILY_LENGTH)}".rstrip()
    return _truncate_utf16(family, _MAX_MENU_NAME_LENGTH - len(suffix.encode("utf-16-le")) // 2).rstrip() + suffix


def _truncate_utf16(text: str, max_code_units: int) -> str:
    return text.encode("utf-16-le")[: 2 * max_code_units].decode("utf-16-le", "ignore")


def _get_legacy_subfamily(mac_style: int) -> str:
    return ("Regular", "Bold", "Italic", "Bold Italic")[mac_style & 3]


def _create_postscript_name(family: str, subfamily: str) -> str:
    """Return an ASCII name. A digest keeps it unique if `family` is not ASCII or is too long."""
    prefix, suffix = (re.sub("[^A-Za-z0-9]", "", text) for text in (family, subfamily))
    if not family.isascii() or not prefix or len(prefix) > 40:
        prefix = (prefix[:32] or "Glyphfill") + hashlib.sha256(family.encode()).hexdigest()[:8].upper()
    return f"{prefix}-{suffix[:20] or 'Regular'}"
