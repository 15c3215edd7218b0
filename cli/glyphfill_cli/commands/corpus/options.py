"""The options that several corpus commands share, and their parsing and validation."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphfill import charsets
from glyphfill.errors import InputError
from glyphfill_cli.options import combine_options
from glyphfill_cli.output_files import IMAGE_FILE, PLOT_FILE, TEXT_FILE, FileType, check_output_file
from glyphfill_cli.progress import print_message

if TYPE_CHECKING:
    from glyphfill_handwriting.corpus.queries import Corpus, Writer
    from glyphfill_handwriting.corpus.tables import Table

PATH_TYPE = click.Path(path_type=Path)
TRAITS = ("gender", "age", "occupation", "education")
_FORMAT_BY_SUFFIX = {".txt": "table", ".csv": "csv", ".json": "json"}
_MAX_LISTED_FILE_ERRORS = 5


corpus_argument = click.argument("corpus_path", metavar="CORPUS", type=PATH_TYPE)
writer_option = click.option(
    "-w", "--writer", "patterns", multiple=True, metavar="NAME", help="A writer, or a pattern such as 'xx*'."
)
trait_options = combine_options(
    *(
        click.option(f"--{trait}", multiple=True, metavar="CODE", help="A code, a range such as 2-4, or a label.")
        for trait in TRAITS
    ),
    click.option("--codes", "code_table_path", type=PATH_TYPE, help="A CSV file with the columns field,code,label."),
)
character_options = combine_options(
    click.option("-c", "--characters", metavar="TEXT", help="Only these characters."),
    click.option(
        "--charset", multiple=True, metavar="NAME|FILE", help="Only the characters of these sets or text files."
    ),
)
output_options = combine_options(
    click.option(
        "--format",
        "output_format",
        type=click.Choice(list(_FORMAT_BY_SUFFIX.values())),
        help="[default: by the output's suffix, or table]",
    ),
    click.option("-o", "--output", type=PATH_TYPE, help="Write to this file."),
)


@contextmanager
def open_corpus(path: Path, code_table_path: Path | None) -> Iterator[Corpus]:
    from glyphfill_handwriting.corpus import CodeTable, Corpus

    with Corpus(path, CodeTable.load_csv(code_table_path) if code_table_path else None) as corpus:
        for file_error in corpus.file_errors[:_MAX_LISTED_FILE_ERRORS]:
            print_message(f"Left out: {file_error}")
        if len(corpus.file_errors) > _MAX_LISTED_FILE_ERRORS:
            print_message(f"Left out {len(corpus.file_errors):,} files in total. `glyphfill corpus index` lists them.")
        yield corpus


def require_writers(corpus: Corpus, patterns: Sequence[str], traits: dict[str, Sequence[str]]) -> list[Writer]:
    if not (writers := corpus.writers(*patterns, **traits)):
        raise InputError("No writer has all of those traits. `glyphfill corpus writers` lists them.")
    return writers


def select_characters(characters: str | None, charset: Sequence[str]) -> str | None:
    """Return the union of `characters` and `charset`, or None if neither option was passed."""
    if characters is None and not charset:
        return None
    if not (
        selected := charsets.deduplicate_characters(
            charsets.parse_characters(characters or "") + charsets.load_charsets(charset)
        )
    ):
        raise InputError("--characters is empty. Pass at least one character, or omit it to select all.")
    return selected


def check_output(output: Path | None, *inputs: Path | str | None, file_type: FileType = TEXT_FILE) -> None:
    """Raise `InputError` if `output` is not a valid path for `file_type`. Call this before any slow step."""
    from glyphfill_handwriting.corpus.formats import is_corpus_file

    if output is None:
        return
    if is_corpus_file(output):
        raise InputError(f"{output} is named like a corpus file. Choose another output path.")
    if has_image_suffix(output) and file_type not in (IMAGE_FILE, PLOT_FILE):
        raise InputError(f"{output} has an image suffix, but this output is not an image. Choose another suffix.")
    check_output_file(output, file_type, *inputs)


def has_image_suffix(output: Path) -> bool:
    return output.suffix.lower() in (".png", ".jpg", ".jpeg")


def write_table(table: Table, output_format: str | None, output: Path | None) -> None:
    if output:
        table.save_file(output, output_format or _FORMAT_BY_SUFFIX.get(output.suffix.lower(), "table"))
    else:
        # File names may not be valid Unicode. Buffer the rows even if PYTHONUNBUFFERED is set.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", write_through=False)  # type: ignore[union-attr]
        table.write_stream(sys.stdout, output_format or "table")
