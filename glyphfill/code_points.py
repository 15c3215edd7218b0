r"""Code point notation in character lists: `U+6C38`, `U+4E00-9FFF`, `\u6C38`, `&#x6C38;` and related forms."""

import re
import string
import sys
import unicodedata

from glyphfill.errors import InputError

MAX_RANGE_CODE_POINTS = 2_000_000

_HEX = "[0-9A-Fa-f]"
_RANGE_OPERATOR = r"(?:\.{2,3}|[-–—~～])"
# "0x" and "uni" also occur in running text, as in "1920x1080" and "uniface".
_PREFIX = rf"(?:[Uu]\+(?:[ ](?={_HEX}{{4}}))?|(?:0[xX]|uni)(?=[A-Fa-f]{{0,3}}\d)(?={_HEX}{{4,5}}(?!{_HEX})))"
_SEPARATORS = string.whitespace + "\u00a0\u3000,;:|\"'()[]{}<>，、；：（）"
_SEPARATOR = f"[{re.escape(_SEPARATORS)}]"
_NOTATION_PATTERN = re.compile(
    rf"""
      (?<![0-9A-Za-z]){_PREFIX}
      (?:
          (?P<wildcard>{_HEX}{{1,3}}\?{{1,4}})
        | (?P<first>{_HEX}{{1,8}})
          (?:(?:[ ]?{_RANGE_OPERATOR}[ ]?{_PREFIX}|{_RANGE_OPERATOR})(?P<last>{_HEX}{{1,8}}))?(?![0-9A-Za-z])
      )
    | (?P<utf16>(?:\\u{_HEX}{{4}})+)
    | \\U(?P<utf32>{_HEX}{{8}})
    | (?:\\[ux]\{{|&\#[xX])(?P<delimited>{_HEX}{{1,8}})[}};]
    | &\#(?P<decimal>\d{{1,7}});
    """,
    re.ASCII | re.VERBOSE,
)
_CONCATENATION_PATTERN = re.compile(rf"U\+(?<={_HEX}{{4}}U\+)")
# Neither "&#x6C38;" nor a list of symbols such as "#$%" is a comment.
_COMMENT_PATTERN = re.compile(r"#(?<!&#)(?![^\w\s#=-]).*")
_UNPREFIXED_ITEM = re.compile(rf"[Uu]?({_HEX}{{4,5}}(?:{_RANGE_OPERATOR}{_HEX}{{4,5}})?)")
_UNPREFIXED_LIST = re.compile(rf"{_SEPARATOR}*+(?:{_UNPREFIXED_ITEM.pattern}(?:{_SEPARATOR}++|$))++")
# Input methods for Chinese type these in place of ASCII.
_FULL_WIDTH_NOTATION = re.compile(r"[UuＵｕ][+＋][0-9A-Fa-f０-９Ａ-Ｆａ-ｆ]{4,6}")


def decode_code_points(text: str, input_name: str) -> str:
    """Replace each code point or range in `text` with its characters. Error messages call `text` `input_name`.

    Separators around the notation are removed, as are the comments of a list that is entirely in notation.
    """
    text = _FULL_WIDTH_NOTATION.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _add_missing_prefixes(text, input_name)
    if not _NOTATION_PATTERN.search(separated_text := _CONCATENATION_PATTERN.sub(" U+", text)):
        return text
    lines = list(dict.fromkeys(separated_text.splitlines()))
    uncommented_lines = [_COMMENT_PATTERN.sub("", line) for line in lines]
    if all(_NOTATION_PATTERN.search(line) for line in uncommented_lines if line.strip()):
        lines = uncommented_lines
    return "\n".join(map(_LineDecoder(input_name).decode_line, lines))


def _add_missing_prefixes(text: str, input_name: str) -> str:
    """Prefix `U+` to the items of a list such as `6C38 548C`. Any other `text` is returned unchanged."""
    if not _UNPREFIXED_LIST.fullmatch(uncommented_text := _COMMENT_PATTERN.sub("", text)):
        return text
    items = _UNPREFIXED_ITEM.findall(uncommented_text)
    names = (unicodedata.name(chr(int(re.split(_RANGE_OPERATOR, item)[0], 16)), "") for item in items)
    has_cjk_name = [name.startswith(("CJK", "HIRAGANA", "KATAKANA")) for name in names]
    if re.search("[A-Za-z]", uncommented_text):
        return " ".join(f"U+{item}" for item in items) if any(has_cjk_name) else text
    if len(items) > 1 and all(has_cjk_name):
        raise InputError(
            f"{input_name} contains only numbers such as {items[0]}, which may be hexadecimal or decimal code points. "
            f"Write U+{items[0]} or &#{items[0]};, or remove the separators to list the digits themselves."
        )
    return text


class _LineDecoder:
    """Decodes the lines of one list, and limits the total size of their ranges."""

    def __init__(self, input_name: str) -> None:
        self._input_name = input_name
        self._range_code_point_count = 0

    def decode_line(self, line: str) -> str:
        parts: list[str] = []
        position, name = 0, ""
        for match in _NOTATION_PATTERN.finditer(line):
            characters = self._decode_match(match)
            parts += _remove_annotations(line[position : match.start()], name), characters
            position, name = match.end(), unicodedata.name(characters[:1] or " ", "")
        return "".join([*parts, _remove_annotations(line[position:], name)]) if parts else line

    def _decode_match(self, match: re.Match[str]) -> str:
        if utf16 := match["utf16"]:
            characters = bytes.fromhex(utf16.replace("\\u", "")).decode("utf-16-be", "surrogatepass")
            return "".join(self._decode_code_point(ord(character), match) for character in characters)
        if wildcard := match["wildcard"]:
            return self._decode_range(int(wildcard.replace("?", "0"), 16), int(wildcard.replace("?", "F"), 16), match)
        if match["last"]:
            return self._decode_range(int(match["first"], 16), int(match["last"], 16), match)
        if match["decimal"]:
            return self._decode_code_point(int(match["decimal"]), match)
        return self._decode_code_point(int(match["first"] or match["utf32"] or match["delimited"], 16), match)

    def _decode_code_point(self, code_point: int, match: re.Match[str]) -> str:
        if code_point > sys.maxunicode or unicodedata.category(chr(code_point)) == "Cs":
            raise InputError(
                f"{self._input_name}: {match[0][:40]} is a surrogate or is above U+10FFFF. Correct or remove it."
            )
        return chr(code_point)

    def _decode_range(self, first: int, last: int, match: re.Match[str]) -> str:
        if not first <= last <= sys.maxunicode:
            raise InputError(f"{self._input_name}: {match[0]} is not an ascending range up to U+10FFFF. Correct it.")
        self._range_code_point_count += last - first + 1
        if self._range_code_point_count > MAX_RANGE_CODE_POINTS:
            raise InputError(
                f"{self._input_name}: its ranges total over {MAX_RANGE_CODE_POINTS:,} code points, the limit. "
                "Narrow them."
            )
        # The spaces prevent a combining mark from being composed with the preceding code point.
        characters = map(chr, range(first, last + 1))
        return " ".join(character for character in characters if unicodedata.category(character) not in ("Cn", "Cs"))


def _remove_annotations(text: str, character_name: str) -> str:
    """Remove separators and `character_name` from `text`, which is adjacent to a code point."""
    return text and f" {text.replace(character_name, '').strip(_SEPARATORS)} "
