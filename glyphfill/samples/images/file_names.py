"""Mapping the file names of an image directory to characters."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from fontTools.agl import toUnicode

from glyphfill.charsets import get_gb2312, select_visible_characters
from glyphfill.errors import InputError
from glyphfill.raster.image_io import IMAGE_SUFFIXES
from glyphfill.samples.sample_set import MIN_SAMPLES

_SYSTEM_NAME_PATTERN = re.compile(
    r"\._.*|(eh)?thumbs\.db|desktop\.ini|icon\r|__macosx|@eadir|\$recycle\.bin|system volume information|lost\+found"
    r"|.*[:\uf03a]zone\.identifier",
    re.IGNORECASE,
)
_PREFIXED_CODE_POINT = re.compile(r"(?:u[-+_]?|uni|0x)([0-9a-f]{4,6})", re.IGNORECASE)
_BARE_HEXADECIMAL = re.compile(r"(?=.*[0-9])[0-9a-fA-F]{4,6}|[A-F]{4}")
_SEPARATORS = r"-+_ .@()\[\]"
_TOKEN_PATTERN = re.compile(rf"(?:[uU]\+(?=[0-9a-fA-F]{{4}}))?[^{_SEPARATORS}]+")
# One character takes at most two bytes in GBK, Big5, Shift-JIS and EUC-KR.
_LEGACY_CHARACTER = re.compile(rf"(?:^|[{_SEPARATORS}])[\x80-\xff].?(?:$|[{_SEPARATORS}])".encode())
# Multibyte text that an archiver decoded as Latin-1, Windows-1252, or code page 437, 850 or 866.
_MISDECODED_CHARACTER = re.compile(r"[\x80-\u02ff\u0391-\u045f\u2010-\u25ff]{2,3}")
_UNIFIED_IDEOGRAPHS = range(0x4E00, 0xA000)
# Most hexadecimal code points contain a letter. Below this fraction, the names are serial numbers.
_MIN_LETTERED_FRACTION = 0.1
_MIN_MEAN_CODE_POINT_GAP = 10


def is_system_file(path: Path) -> bool:
    """Whether an operating system or a tool created `path` for its own use."""
    # An `.icloud` placeholder represents a user's file that is not downloaded.
    is_hidden = path.name.startswith(".") and not has_image_suffix(path) and path.suffix != ".icloud"
    return is_hidden or bool(_SYSTEM_NAME_PATTERN.fullmatch(path.name))


def has_image_suffix(path: Path) -> bool:
    return path.name.lower().endswith(IMAGE_SUFFIXES)


def get_stem(path: Path) -> str:
    """Unlike `Path.stem`, this gives `.` for `..png`."""
    return path.name.rpartition(".")[0]


def select_character_images(paths: Iterable[Path]) -> set[Path]:
    """The images among one directory's `paths` that are named for a character, in UTF-8 or in another encoding."""
    image_paths = [path for path in paths if has_image_suffix(path) and not is_system_file(path)]
    characters = match_characters(image_paths)
    # On their own, 1.jpg and 2.jpg are page numbers.
    if set(characters.values()) < set("0123456789"):
        characters = {path: character for path, character in characters.items() if get_stem(path) != character}
    legacy_paths = [
        p for p in image_paths if not _is_utf8(p.name) and _LEGACY_CHARACTER.search(os.fsencode(get_stem(p)))
    ]
    return {*characters, *legacy_paths, *_select_misdecoded_paths(image_paths)}


def require_utf8_names(image_paths: Collection[Path]) -> None:
    """One invalid name rejects all, since other names in its encoding can be valid UTF-8 for the wrong characters."""
    if invalid_paths := [path for path in image_paths if not _is_utf8(path.name)] or _select_misdecoded_paths(
        image_paths
    ):
        raise InputError(
            f"{invalid_paths[0].parent} has file names in another encoding than UTF-8, such as "
            f"{escape_name(invalid_paths[0])}. Extract the archive again with its encoding (unzip -O GBK), "
            "or convert the names (convmv -f GBK -t UTF-8)."
        )


def escape_name(path: Path) -> str:
    """The file name in printable form, with escapes for control characters and for bytes that are not UTF-8."""
    name = os.fsencode(path.name).decode(errors="backslashreplace")
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in name)


def match_characters(image_paths: Collection[Path]) -> dict[Path, str]:
    """The character of each path that is named for one. The other names of the directory resolve ambiguous ones."""
    stems = {get_stem(path) for path in image_paths}
    characters = {stem: character for stem in stems if (character := parse_character(stem))}
    characters |= _match_affixed_stems(stems - characters.keys())
    characters |= _match_numbers(stems - characters.keys())
    # Beside 10.png, 1.png is a serial number and not the digit.
    if any(stem.isdecimal() and len(stem) > 1 for stem in stems - characters.keys()):
        characters = {stem: character for stem, character in characters.items() if not re.fullmatch("[0-9]", stem)}
    return {path: characters[get_stem(path)] for path in image_paths if get_stem(path) in characters}


def parse_character(name: str) -> str | None:
    """The character that all of `name` denotes: literally, as a prefixed code point or as a glyph name."""
    name = name.strip(" \u3000")
    # A UFO's file names have an underscore after each capital.
    unescaped = re.sub("(?<=[A-Z])_", "", name)
    if match := _PREFIXED_CODE_POINT.fullmatch(unescaped):
        return _decode_code_point(int(match[1], 16))
    if re.fullmatch("[A-Za-z]+", unescaped):
        # Glyph names, such as `colon` and `A_`, replace characters that a file system forbids or confuses.
        name = toUnicode(unescaped.removesuffix("_"))
        return name if len(name) == 1 and name.isascii() and select_visible_characters(name) else None
    if len(name) > 1:
        # macOS stores combining marks separately. A single character is not normalised: it may be a compatibility form.
        name = unicodedata.normalize("NFC", name)
    return _decode_code_point(ord(name)) if len(name) == 1 else None


def _decode_code_point(code_point: int) -> str | None:
    if code_point > 0x10FFFF or 0xD800 <= code_point <= 0xDFFF or code_point & 0xFFFF >= 0xFFFE:
        return None
    return select_visible_characters(chr(code_point)) or None


def _match_affixed_stems(stems: Collection[str]) -> dict[str, str]:
    """Names with a font name or an index beside the character: `Font+永`, `001_永`, `uni6C38_Font`."""
    candidates = {stem: _find_character_tokens(stem) for stem in stems}
    counts = Counter(character for tokens in candidates.values() for character in tokens)
    # A character that most names share is a label, as in `楷_永` and `图_1`.
    labels = {character for character, count in counts.items() if count > max(len(stems) / 2, 1)}
    characters, affixes = {}, set()
    for stem, tokens in candidates.items():
        if len(remaining := tokens.keys() - labels) == 1:
            characters[stem] = character = remaining.pop()
            affixes.add((stem[: tokens[character].start()], stem[tokens[character].end() :]))
    # An ASCII token is a character only after a plus sign, or between the affixes of an unambiguous name.
    for stem in candidates.keys() - characters.keys():
        names = [m[0] for m in _TOKEN_PATTERN.finditer(stem) if (stem[: m.start()], stem[m.end() :]) in affixes]
        prefix, plus, suffix = stem.partition("+")
        if plus and (not suffix.isdecimal() or (prefix + plus, "") in affixes):
            names.append(suffix)
        if parsed := next(filter(None, map(parse_character, names)), None):
            characters[stem] = parsed
    return characters


def _find_character_tokens(stem: str) -> dict[str, re.Match[str]]:
    """The tokens of `stem` that are a non-ASCII character or a prefixed code point, by character."""
    tokens = (m for m in _TOKEN_PATTERN.finditer(stem) if not m[0].isascii() or _PREFIXED_CODE_POINT.fullmatch(m[0]))
    return {character: token for token in tokens if (character := parse_character(token[0]))}


def _match_numbers(stems: Iterable[str]) -> dict[str, str]:
    """Names that end in a code point without a prefix: `6C38`, `Font+6C38`, or `27704` in decimal."""
    numbers_by_prefix: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for stem in stems:
        if match := re.fullmatch(rf"(.*[{_SEPARATORS}]|)([0-9a-fA-F]{{2,6}})", stem):
            numbers_by_prefix[match[1]][stem] = match[2]
    characters: dict[str, str | None] = {}
    for prefix, numbers in numbers_by_prefix.items():
        hexadecimal = {stem: number for stem, number in numbers.items() if _BARE_HEXADECIMAL.fullmatch(number)}
        decimal = {stem: number for stem, number in numbers.items() if number.isdecimal()}
        # Cameras write a prefix and a serial number, so digits alone count only without a prefix.
        if len(hexadecimal.keys() - decimal.keys()) > _MIN_LETTERED_FRACTION * len(hexadecimal) or (
            not prefix and _are_hanzi_code_points([int(number, 16) for number in hexadecimal.values()])
        ):
            characters |= {stem: _decode_code_point(int(number, 16)) for stem, number in hexadecimal.items()}
        elif not prefix and _are_hanzi_code_points([int(number) for number in decimal.values()]):
            characters |= {stem: _decode_code_point(int(number)) for stem, number in decimal.items()}
    return {stem: character for stem, character in characters.items() if character}


def _are_hanzi_code_points(numbers: Collection[int]) -> bool:
    """Whether most of `numbers` are code points of hanzi, and too scattered to be serial numbers."""
    code_points = [number for number in numbers if number in _UNIFIED_IDEOGRAPHS]
    if len(code_points) <= max(len(numbers) / 2, 1):
        return False
    min_range = min(_MIN_MEAN_CODE_POINT_GAP * len(code_points), len(_UNIFIED_IDEOGRAPHS) / 2)
    is_scattered = max(code_points) - min(code_points) > min_range
    return is_scattered and (
        len(code_points) >= MIN_SAMPLES or all(chr(code_point) in get_gb2312() for code_point in code_points)
    )


def _select_misdecoded_paths(image_paths: Collection[Path]) -> list[Path]:
    """Names such as `╙└.png`, if there are too many to be words."""
    paths = [p for p in image_paths if _MISDECODED_CHARACTER.fullmatch(unicodedata.normalize("NFC", get_stem(p)))]
    return paths if len(paths) >= MIN_SAMPLES or len(paths) == len(image_paths) else []


def _is_utf8(name: str) -> bool:
    # Python represents the undecodable bytes of a file name as lone surrogates.
    return not re.search("[\ud800-\udfff]", name)
