"""Results as aligned text, CSV or JSON. Rows are streamed, so memory use is independent of the row count."""

import csv
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from glyphfill.files import stage_output
from glyphfill_handwriting.corpus.traits import CodeTable, Traits

if TYPE_CHECKING:
    from glyphfill_handwriting.corpus.authorship import Match
    from glyphfill_handwriting.corpus.queries import Sample, Writer

type Cell = str | int | float | None

_MAX_MEASURED_ROWS = 2000


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Iterable[Sequence[Cell]]

    def write_stream(self, stream: TextIO, output_format: str = "table") -> None:
        """`output_format` is "table", "csv" or "json"."""
        {"table": self._write_aligned_text, "csv": self._write_csv, "json": self._write_json}[output_format](stream)

    def save_file(self, path: Path, output_format: str) -> None:
        # Without the byte order mark, Excel garbles Chinese.
        encoding = "utf-8-sig" if output_format == "csv" else "utf-8"
        with (
            stage_output(path) as staging_path,
            staging_path.open("w", encoding=encoding, errors="replace", newline="") as file,
        ):
            self.write_stream(file, output_format)

    def _write_csv(self, stream: TextIO) -> None:
        writer = csv.writer(stream)
        writer.writerow(self.columns)
        writer.writerows(map(_escape_formula, row) for row in self.rows)

    def _write_json(self, stream: TextIO) -> None:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        stream.write("[")
        for index, row in enumerate(self.rows):
            stream.write(("," if index else "") + "\n  " + encode(dict(zip(self.columns, row, strict=True))))
        stream.write("\n]\n")

    def _write_aligned_text(self, stream: TextIO) -> None:
        lines = ([_format_terminal_cell(cell) for cell in row] for row in chain([self.columns], self.rows))
        measured_lines = list(islice(lines, _MAX_MEASURED_ROWS))
        widths = [max(map(_measure_display_width, column)) for column in zip(*measured_lines, strict=True)]
        for line in chain(measured_lines, lines):
            cells = (
                cell + " " * (width - _measure_display_width(cell)) for cell, width in zip(line, widths, strict=True)
            )
            stream.write("  ".join(cells).rstrip() + "\n")


def build_writer_table(writers: Iterable[Writer], codes: CodeTable) -> Table:
    rows = (
        (writer.id, *_format_traits(writer, codes), writer.file.sample_count, writer.file.synthetic, writer.file.path)
        for writer in writers
    )
    return Table(("writer", *Traits._fields, "samples", "synthetic", "file"), rows)


_SAMPLE_COLUMNS = ("writer", "character", "code_point", *Traits._fields, "file", "offset")


def build_sample_table(samples: Iterable[Sample], codes: CodeTable) -> Table:
    return Table(_SAMPLE_COLUMNS, (_build_sample_row(sample, codes) for sample in samples))


def build_match_table(matches: Iterable[Match], codes: CodeTable) -> Table:
    rows = ((*_build_sample_row(match.sample, codes), match.exact, match.similarity) for match in matches)
    return Table((*_SAMPLE_COLUMNS, "exact", "similarity"), rows)


def _build_sample_row(sample: Sample, codes: CodeTable) -> tuple[Cell, ...]:
    writer = sample.writer
    return (
        writer.id,
        sample.character,
        sample.code_point,
        *_format_traits(writer, codes),
        writer.file.path,
        sample.offset,
    )


def _format_traits(writer: Writer, codes: CodeTable) -> Iterator[Cell]:
    return map(codes.get_label, Traits._fields, writer.traits, strict=True)


def _escape_formula(cell: Cell) -> Cell:
    """Prefix an apostrophe, so that a spreadsheet does not evaluate a file name or a label as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _format_terminal_cell(cell: Cell) -> str:
    text = "-" if cell is None else str(cell)
    return text if text.isprintable() else repr(text)[1:-1]


def _measure_display_width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
