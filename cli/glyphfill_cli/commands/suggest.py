"""`glyphfill suggest`."""

from collections.abc import Sequence
from pathlib import Path

import click

from glyphfill import charsets
from glyphfill_cli.progress import print_message

_TEXT_SUFFIXES = (".txt", ".md", ".csv", ".tsv", "")


@click.command("suggest")
@click.option("--count", type=click.IntRange(1), default=100, help="How many characters to list.")
@click.option(
    "--drawn",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Your existing samples: a font, a UFO, a directory of images or a text file. Repeatable.",
)
@click.option("--face", metavar="NAME|INDEX", help="Which face of a font collection to use.")
def command(count: int, drawn: Sequence[Path], face: str | None) -> None:
    """List the characters to draw next, most useful first."""
    from glyphfill.suggestions import coverage, suggest_characters

    existing_characters = charsets.deduplicate_characters("".join(_read_characters(path, face) for path in drawn))
    characters = suggest_characters(count, existing_characters)
    click.echo(characters)
    new_fraction = coverage(existing_characters + characters)
    comparison_clause = f", up from {coverage(existing_characters):.0%}" if existing_characters else ""
    print_message(
        f"Your samples would contain {new_fraction:.0%} of GB 2312's strokes and components{comparison_clause}."
    )


def _read_characters(path: Path, face: str | None) -> str:
    if path.is_file() and path.suffix.lower() in _TEXT_SUFFIXES:
        return charsets.load(path)
    from glyphfill.samples import open_input

    # Listing a font's characters modifies nothing.
    return open_input(path, face=face, have_rights=True).characters
