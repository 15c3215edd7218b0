"""Generation of handwriting from a style, and loading from INPUT, for `write` and `score`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphfill_cli.commands.corpus.options import PATH_TYPE
from glyphfill_cli.connection import ConnectionOptions, connection_options
from glyphfill_cli.inputs import load_glyph_set
from glyphfill_cli.options import combine_options
from glyphfill_cli.progress import create_progress_bar, print_message

if TYPE_CHECKING:
    from glyphfill_handwriting.corpus import Handwriting

style_options = combine_options(
    click.option("--style", metavar="NAME", help="A trained style."),
    click.option("--repository", type=PATH_TYPE, metavar="DIR", help="Generate in-process from this model repository."),
    click.option("--server", metavar="HOST:PORT", help="Generate on this server."),
    connection_options,
)


def generate_handwriting(
    style: str, repository: Path | None, server: str | None, connection: ConnectionOptions, characters: str
) -> Handwriting:
    from glyphfill_handwriting.corpus.conversion import from_style
    from glyphfill_service.local import LocalGlyphs

    if (repository is None) == (server is None):
        raise click.UsageError("--style needs either --repository or --server.")
    with LocalGlyphs(repository) if repository else connection.create_client(str(server)) as generator:
        version = generator.describe(style).version
        with create_progress_bar("Generating", len(characters), "glyphs") as bar:
            handwriting = from_style(generator, style, characters, version, bar.update)
    if missing_count := len(characters) - len(handwriting.characters):
        print_message(f"{style} could not generate {missing_count:,} of the characters.")
    return handwriting


def load_handwriting(
    inputs: Sequence[Path], face: str | None = None, have_rights: bool = False
) -> tuple[Handwriting, bool]:
    """Return the samples of `inputs`, and whether they are synthetic, that is, not handwritten."""
    from glyphfill_handwriting.corpus import open_file
    from glyphfill_handwriting.corpus.conversion import from_samples
    from glyphfill_handwriting.corpus.formats import is_corpus_file

    if len(inputs) == 1 and is_corpus_file(inputs[0]):
        file = open_file(inputs[0])
        return file.handwriting(), file.synthetic
    glyph_set = load_glyph_set(inputs, face=face, have_rights=have_rights)
    return from_samples(glyph_set.samples), not glyph_set.is_handwritten
