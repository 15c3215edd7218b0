"""The corpus commands that only read: index, writers, samples and who."""

from collections.abc import Sequence
from pathlib import Path

import click

from glyphfill import charsets
from glyphfill.errors import InputError
from glyphfill_cli.commands.corpus import options
from glyphfill_cli.commands.corpus.options import PATH_TYPE
from glyphfill_cli.output_files import IMAGE_FILE, TEXT_FILE
from glyphfill_cli.progress import print_message


@click.command("index")
@options.corpus_argument
def index_corpus(corpus_path: Path) -> None:
    """Index a corpus and list its unreadable files.

    Every other command also updates the index.
    """
    from glyphfill_handwriting.corpus import Corpus

    with Corpus(corpus_path) as corpus:
        for file_error in corpus.file_errors:
            print_message(file_error)
        files = [writer.file for writer in corpus.writers()]
        summary = f"{len(files):,} writers and {sum(file.sample_count for file in files):,} samples"
        if corpus.index.is_persistent:
            click.echo(f"{summary} in {corpus.index.path}")
        else:
            click.echo(f"{summary}. The index was not saved, because {corpus.index.path.parent} cannot be written.")
        if corpus.file_errors:
            raise InputError(f"{len(corpus.file_errors):,} of the files cannot be read. The others are indexed.")


@click.command("writers")
@options.corpus_argument
@options.writer_option
@options.trait_options
@options.output_options
def list_writers(
    corpus_path: Path,
    patterns: Sequence[str],
    code_table_path: Path | None,
    output_format: str | None,
    output: Path | None,
    **traits: Sequence[str],
) -> None:
    """List writers, by any of their traits."""
    from glyphfill_handwriting.corpus.tables import build_writer_table

    options.check_output(output, code_table_path)
    with options.open_corpus(corpus_path, code_table_path) as corpus:
        options.write_table(
            build_writer_table(corpus.writers(*patterns, **traits), corpus.codes), output_format, output
        )


@click.command("samples")
@options.corpus_argument
@options.writer_option
@options.character_options
@options.trait_options
@options.output_options
@click.option(
    "--images",
    "image_directory",
    type=PATH_TYPE,
    metavar="DIR",
    help="Save each sample as a PNG in this new directory.",
)
def list_samples(
    corpus_path: Path,
    patterns: Sequence[str],
    characters: str | None,
    charset: Sequence[str],
    code_table_path: Path | None,
    output_format: str | None,
    output: Path | None,
    image_directory: Path | None,
    **traits: Sequence[str],
) -> None:
    """List or export samples, filtered by writer, character and trait.

    An output that ends in .png or .jpg gets a contact sheet.
    """
    from glyphfill_handwriting.corpus.tables import build_sample_table

    if image_directory and (output or output_format):
        raise click.UsageError("--images cannot be combined with --output or --format.")
    is_image = output and output_format is None and options.has_image_suffix(output)
    options.check_output(output, code_table_path, *charset, file_type=IMAGE_FILE if is_image else TEXT_FILE)
    with options.open_corpus(corpus_path, code_table_path) as corpus:
        selected_samples = corpus.samples(
            options.select_characters(characters, charset), corpus.writers(*patterns, **traits)
        )
        if image_directory:
            from glyphfill_handwriting.corpus.image_export import save_images

            print_message(f"Wrote {save_images(selected_samples, image_directory):,} images to {image_directory}")
        elif output and options.has_image_suffix(output):
            from glyphfill_handwriting.corpus.image_export import save_sheet

            save_sheet(selected_samples, output)
        else:
            options.write_table(build_sample_table(selected_samples, corpus.codes), output_format, output)


@click.command("who")
@options.corpus_argument
@click.argument("image_path", metavar="IMAGE", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-c", "--character", help="The character in the image. By default it is inferred.")
@click.option("--limit", type=click.IntRange(min=1), default=5, help="The number of matches if none is exact.")
@options.writer_option
@options.trait_options
@options.output_options
def identify_writer(
    corpus_path: Path,
    image_path: Path,
    character: str | None,
    limit: int,
    patterns: Sequence[str],
    code_table_path: Path | None,
    output_format: str | None,
    output: Path | None,
    **traits: Sequence[str],
) -> None:
    """Identify the writer of the sample in IMAGE, or list the most similar samples."""
    from glyphfill_handwriting.corpus.authorship import read_image, who_wrote
    from glyphfill_handwriting.corpus.tables import build_match_table

    if character is not None and len(character := charsets.parse_characters(character)) != 1:
        raise click.BadParameter("expected one character.", param_hint="--character")
    options.check_output(output, code_table_path, image_path)
    with options.open_corpus(corpus_path, code_table_path) as corpus:
        matches = who_wrote(
            corpus, read_image(image_path), character, options.require_writers(corpus, patterns, traits), limit
        )
        if not matches:
            raise InputError(f"None of these writers wrote {character or 'anything'}.")
        if not matches[0].exact:
            print_message("No sample matches the image exactly. These are the most similar.")
        options.write_table(build_match_table(matches, corpus.codes), output_format, output)


COMMANDS = (index_corpus, list_writers, list_samples, identify_writer)
