"""`glyphfill sheet`."""

from pathlib import Path

import click

from glyphfill import charsets
from glyphfill.files import check_input_overwrite

_DEFAULT_SUGGESTION_COUNT = 100


@click.command("sheet")
@click.option("-o", "--output", default="sheet.pdf", type=click.Path(dir_okay=False, path_type=Path), help="The PDF.")
@click.option(
    "--count",
    type=click.IntRange(min=0),
    help=f"The number of suggested hanzi.  [default: {_DEFAULT_SUGGESTION_COUNT}, or 0 with a list]",
)
@click.option(
    "--charset",
    multiple=True,
    metavar="NAME|FILE",
    help="Characters to include: a UTF-8 text file, or a character set's name. Repeatable.",
)
@click.option("--text", default="", metavar="CHARACTERS", help="Characters to include.")
@click.option("--latin", is_flag=True, help="Add Latin letters, digits and punctuation, both ASCII and Chinese.")
@click.option("--paper", default="a4", type=click.Choice(["a4", "letter"], case_sensitive=False), help="Paper size.")
@click.option("--force", is_flag=True, help="Replace an output that is not a blank sheet.")
def command(
    output: Path, count: int | None, charset: tuple[str, ...], text: str, latin: bool, paper: str, force: bool
) -> None:
    """Write a PDF to print and fill in by hand."""
    from glyphfill.suggestions import suggest_characters
    from glyphfill_handwriting.sheets.pdf import check_sheet_path, write_sheet

    check_input_overwrite(output, *map(Path, charset))
    check_sheet_path(output, force)
    listed_characters = charsets.load_charsets(charset, text)
    if count is None:
        count = 0 if charset or text else _DEFAULT_SUGGESTION_COUNT
    suggested_characters = suggest_characters(count, existing_characters=listed_characters) if count else ""
    characters = charsets.deduplicate_characters(
        listed_characters + suggested_characters + (charsets.LATIN + charsets.PUNCTUATION if latin else "")
    )
    cell_count, page_count = len(characters), write_sheet(characters, output, paper, force=force)
    cell_text = f"{cell_count:,} character{'s' * (cell_count > 1)}"
    click.echo(f"Wrote {output}: {cell_text} on {page_count} page{'s' * (page_count > 1)}.")
