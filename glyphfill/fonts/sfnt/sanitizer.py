"""Validation and repair with the OpenType Sanitizer, which browsers run on every web font."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from glyphfill.fonts.sfnt.repairs import Tables, get_repairs, read_tables
from glyphfill.opentype.faces import pack_sfnt

_REQUIRED_TABLES = {"CFF ", "OS/2", "cmap", "glyf", "head", "hhea", "hmtx", "loca", "maxp", "name", "post"}
# The tables of a group are unusable without each other.
_TABLE_GROUPS = (("vhea", "vmtx"), ("COLR", "CPAL"), ("cvt ", "fpgm", "prep"))
_ERROR_LINE_PATTERN = re.compile(r"^ERROR: (?:(.{4}): )?(.*)", re.MULTILINE)


@dataclass(frozen=True)
class SanitizerError:
    # Empty if the error concerns the whole font.
    tag: str
    message: str

    def __str__(self) -> str:
        return f"the font's {self.tag.strip()} table ({self.message})" if self.tag else f"the font ({self.message})"


@dataclass
class _RepairResult:
    sfnt: bytes
    # One note for each table that was changed or dropped, and one for each that is still invalid.
    repair_notes: list[str] = field(default_factory=list)
    rejection_notes: list[str] = field(default_factory=list)


def repair_sfnt(sfnt: bytes) -> tuple[bytes, list[str]]:
    """Repair an input font so that its tables can be decompiled. Errors without a lossless repair are not reported."""
    result = _run_repairs(sfnt, allow_data_loss=False) if find_spec("ots") else _RepairResult(sfnt)
    return result.sfnt, result.repair_notes


def sanitize_sfnt(sfnt: bytes, *, is_web_font: bool) -> tuple[bytes, list[str]]:
    """Return `sfnt` with the rejected tables repaired, and a note on each. An accepted font is returned unchanged.

    Desktop rasterizers tolerate most of these errors, so data is discarded only if `is_web_font` is true.
    """
    if not find_spec("ots"):
        note = "Browsers may reject the font: it was not checked, because opentype-sanitizer is not installed."
        return sfnt, [note] if is_web_font else []
    result = _run_repairs(sfnt, allow_data_loss=is_web_font)
    return result.sfnt, result.repair_notes + result.rejection_notes


def find_sanitizer_error(sfnt: bytes) -> SanitizerError | None:
    """Return the first error, or None if `sfnt` is accepted or the sanitizer is not installed."""
    return _find_error(read_tables(sfnt)) if find_spec("ots") else None


def _run_repairs(sfnt: bytes, allow_data_loss: bool) -> _RepairResult:
    original_tables = read_tables(sfnt)
    # The sanitizer rejects a table of length 0.
    tables = {tag: data for tag, data in original_tables.items() if data}
    # The sanitizer stops at the first invalid table. Those without a repair are excluded, so that it checks the rest.
    excluded_tables: Tables = {}
    repaired_tags: set[str] = set()
    result = _RepairResult(sfnt)
    error = _find_error(tables)
    while error:
        if error.tag not in repaired_tags and (repair := _repair_table(tables, error.tag, allow_data_loss)):
            repaired_tags.add(error.tag)
            tables, action, next_error = repair
            result.repair_notes.append(f"Browsers would have rejected {error}. {action}.")
            error = next_error
            continue
        group = next((group for group in _TABLE_GROUPS if error.tag in group), (error.tag,))
        is_optional = error.tag in tables.keys() - _REQUIRED_TABLES
        if is_optional and allow_data_loss:
            dropped_tags = ", ".join(tag.strip() for tag in group if tag in tables)
            result.repair_notes.append(f"Browsers would have rejected {error}. Dropped: {dropped_tags}.")
        else:
            hint = "Write a .woff2, which omits that table" if is_optional else "Export the input font again"
            result.rejection_notes.append(f"Browsers will reject {error}. {hint}.")
        if not is_optional:
            break
        removed_tables = {tag: tables.pop(tag) for tag in group if tag in tables}
        if not allow_data_loss:
            excluded_tables |= removed_tables
        error = _find_error(tables)
    tables |= excluded_tables
    if tables != original_tables:
        result.sfnt = pack_sfnt(tables)
    return result


def _repair_table(tables: Tables, tag: str, allow_data_loss: bool) -> tuple[Tables, str, SanitizerError | None] | None:
    """Apply the first repair that makes table `tag` valid. Return all tables, its description and the next error."""
    for repair in get_repairs(tag, allow_data_loss):
        try:
            repaired_tables, action = repair(tables, tag)
        except Exception:
            # Font libraries raise every type of exception on malformed tables.
            continue
        next_error = _find_error(repaired_tables)
        if not next_error or next_error.tag != tag:
            return repaired_tables, action, next_error
    return None


def _find_error(tables: Mapping[str, bytes]) -> SanitizerError | None:
    import ots

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "font"
        path.write_bytes(pack_sfnt(tables))
        result = ots.sanitize(str(path), capture_output=True)
    if result.returncode == 0:
        return None
    errors = _ERROR_LINE_PATTERN.findall(result.stderr.decode(errors="replace")) or [
        ("", f"exit status {result.returncode}")
    ]
    # Earlier lines may concern tables that the sanitizer discarded without failing.
    tag = errors[-1][0]
    return SanitizerError(tag, next(message for error_tag, message in errors if error_tag == tag).rstrip(". "))
