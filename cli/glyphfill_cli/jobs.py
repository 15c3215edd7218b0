"""The options and the final report that `complete` and `build` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphfill import charsets
from glyphfill_cli.options import group_options
from glyphfill_cli.progress import print_message

if TYPE_CHECKING:
    from glyphfill.building import Report

_MAX_LISTED_CHARACTERS = 40


@dataclass(frozen=True)
class JobOptions:
    """Each field is the parameter of `complete_font` with the same name."""

    output: Path
    charset: tuple[str, ...]
    family: str | None
    proof: Path | bool
    workers: int | None
    force: bool


def _create_job_options(
    output: Path,
    charset: tuple[str, ...],
    family: str | None,
    proof: Path | None,
    no_proof: bool,
    workers: int | None,
    force: bool,
) -> JobOptions:
    if proof and no_proof:
        raise click.UsageError("Pass --proof or --no-proof, not both.")
    return JobOptions(output, charset, family, proof or not no_proof, workers, force)


job_options = group_options(
    "options",
    _create_job_options,
    click.option(
        "-o",
        "--output",
        required=True,
        type=click.Path(path_type=Path),
        help="The font to write: .ttf, .otf, .woff2 or .ufo.",
    ),
    click.option("--force", is_flag=True, help="Replace an output that Glyphfill did not write, or that was edited."),
    click.option(
        "--charset",
        multiple=True,
        default=[charsets.DEFAULT_CHARSET],
        metavar="NAME|FILE",
        help=f"{', '.join(charsets.CHARSETS_BY_NAME)}, or a UTF-8 text file. Repeat it to join several.",
    ),
    click.option("--family", metavar="NAME", help="The font's family name.  [default: a new name]"),
    click.option("--proof", type=click.Path(path_type=Path), help="The proof page.  [default: OUTPUT.proof.html]"),
    click.option("--no-proof", is_flag=True, help="Write no proof page."),
    click.option("--workers", type=click.IntRange(1), help="Tracing processes.  [default: one per core]"),
)


def print_report(report: Report) -> None:
    font, review = report.font, report.review
    for note in font.notes:
        print_message(note)
    for characters, description in (
        (review.unsupported, "omitted, because no source font has them"),
        (review.damaged, "omitted, because the generated glyph was damaged"),
        (review.retained, "retained from the previous round, because they could not be regenerated"),
        (review.low_confidence_characters, "with low confidence"),
    ):
        if characters:
            click.echo(f"{len(characters):,} {description}: {_format_characters(characters)}")
    generated_count = len(font.generated)
    sample_count = len(font.characters) - generated_count
    click.echo(
        f'Wrote {font.path}, "{font.family}": {sample_count:,} of your own glyphs and {generated_count:,} generated.'
    )
    if report.proof:
        click.echo(f"Review it in {report.proof}")


def _format_characters(characters: str) -> str:
    """Add the code point to each character outside GBK, since a terminal's font may lack it."""
    common_characters = set(charsets.get_gbk())
    labels = [c if c in common_characters else f"{c} (U+{ord(c):04X})" for c in characters[:_MAX_LISTED_CHARACTERS]]
    return " ".join(labels) + (" ..." if len(characters) > len(labels) else "")
