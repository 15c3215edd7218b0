"""A writer's non-identifying demographic codes, and the user's labels for them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from glyphfill.errors import InputError
from glyphfill.files import read_limited

MAX_TABLE_BYTES = 1 << 20
_COLUMNS = ("field", "code", "label")


class Traits(NamedTuple):
    """Raw codes from 0 to 255. None where the format has no such field."""

    gender: int | None = None
    age: int | None = None
    occupation: int | None = None
    education: int | None = None


NO_TRAITS = Traits()


@dataclass(frozen=True)
class CodeTable:
    """Labels for codes, which the corpus does not document. Codes that share a label form one group."""

    labels: dict[tuple[str, int], str] = field(default_factory=dict)

    @classmethod
    def load_csv(cls, path: Path) -> CodeTable:
        """Read a UTF-8 CSV file with the columns field, code and label. A code may be a range, such as 20-29."""
        labels: dict[tuple[str, int], str] = {}
        for line, (trait, codes, label) in _read_table_rows(path):
            location, trait = f"{path}, line {line}", trait.lower()
            if trait not in Traits._fields:
                raise InputError(f"{location}: the field {trait!r} is not one of {', '.join(Traits._fields)}.")
            if not (code_range := _parse_code_range(codes)):
                raise InputError(f"{location}: {codes!r} is not a code from 0 to 255, or a range such as 20-29.")
            if not label:
                raise InputError(f"{location}: the label is empty. Write one, or remove the line.")
            for code in code_range:
                if labels.setdefault((trait, code), label) != label:
                    raise InputError(f"{location}: {trait} {code} already has another label. Keep one of them.")
        if not labels:
            raise InputError(f"{path} has no codes under its header. Add lines such as: gender,1,female")
        return cls(labels)

    def get_label(self, trait: str, code: int | None) -> str | int | None:
        """Return the label of `code`, or `code` itself if it has none."""
        return None if code is None else self.labels.get((trait, code), code)

    def resolve_codes(self, trait: str, requested: str | int) -> set[int]:
        """Return the codes for `requested`: a label, a code, a range, or a comma-separated list of these."""
        text = str(requested).strip()
        labelled_codes = {
            code
            for (label_trait, code), label in self.labels.items()
            if label_trait == trait and label.lower() == text.lower()
        }
        if codes := labelled_codes or set(_parse_code_range(text)):
            return codes
        if "," in text:
            return {code for part in text.split(",") for code in self.resolve_codes(trait, part)}
        known_labels = ", ".join(
            dict.fromkeys(repr(label) for (label_trait, _), label in self.labels.items() if label_trait == trait)
        )
        raise InputError(
            f"The {trait} {text!r} is not a code from 0 to 255, a range such as 20-29, or a label. "
            + (f"The labels are {known_labels}." if known_labels else "Labels need a code table (--codes).")
        )


def _parse_code_range(text: str) -> range:
    """Parse a code or a range of codes. Return an empty range if `text` is neither."""
    match = re.fullmatch(r"(\d{1,3})(?:\.0+)?(?:\s*[-–~]\s*(\d{1,3}))?", unicodedata.normalize("NFKC", text))
    if not match or (last_code := int(match[2] or match[1])) > 255:
        return range(0)
    return range(int(match[1]), last_code + 1)


def _read_table_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number, and the field, code and label, of each row after the header."""
    content = read_limited(path, MAX_TABLE_BYTES, "a code table")
    try:
        text = content.decode("utf-8-sig")
        for delimiter in ",;\t":
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            headers = ([cell.strip().lower() for cell in row] for row in reader)
            if header := next((row for row in headers if set(_COLUMNS) <= set(row)), None):
                break
        else:
            raise InputError(f"{path} needs a header with the columns {','.join(_COLUMNS)}, in UTF-8 CSV.")
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * len(header)
            if any(cells[len(header) :]):
                raise InputError(f"{path}, line {reader.line_num}: more cells than the header has. Quote the label.")
            if any(cells) and [cell.lower() for cell in cells[: len(header)]] != header:
                yield reader.line_num, [cells[header.index(column)] for column in _COLUMNS]
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise InputError(f"{path} is not CSV: {error}.") from error
