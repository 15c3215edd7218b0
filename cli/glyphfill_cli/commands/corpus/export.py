"""The corpus commands that make .hcl files: write and stand-in."""

from collections.abc import Sequence
from pathlib import Path

import click

from glyphfill import charsets
from glyphfill.files import check_input_overwrite
from glyphfill_cli.commands.corpus import handwriting_inputs, options
from glyphfill_cli.commands.corpus.options import PATH_TYPE
from glyphfill_cli.connection import ConnectionOptions
from glyphfill_cli.options import combine_options
from glyphfill_cli.progress import create_progress_bar, print_message

_code_options = combine_options(
    *(
        click.option(f"--{trait}", type=click.IntRange(0, 255), default=0, help="The header's code.")
        for trait in options.TRAITS
    )
)


@click.command("write")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH_TYPE)
@click.option("-o", "--output", type=PATH_TYPE, required=True, help="The .hcl file to write.")
@handwriting_inputs.style_options
@click.option("--face", metavar="NAME|INDEX", help="Which face of a font collection to use.")
@click.option("--have-rights", is_flag=True, help="Confirm that you may use a font marked as restricted.")
@_code_options
def write_corpus_file(
    inputs: Sequence[Path],
    output: Path,
    style: str | None,
    repository: Path | None,
    server: str | None,
    connection: ConnectionOptions,
    face: str | None,
    have_rights: bool,
    **codes: int,
) -> None:
    """Write a .hcl file from a style, or from any INPUT that `train` takes."""
    from glyphfill_handwriting.corpus import Traits, write_hcl
    from glyphfill_handwriting.corpus.hcl import check_destination

    if bool(inputs) == bool(style):
        raise click.UsageError("Pass either INPUT or --style.")
    check_input_overwrite(output, *inputs)
    check_destination(output)
    characters = charsets.get_gb2312_level_1()
    if style:
        handwriting = handwriting_inputs.generate_handwriting(style, repository, server, connection, characters)
        is_synthetic = True
    else:
        handwriting, is_synthetic = handwriting_inputs.load_handwriting(inputs, face, have_rights)
    written_count = write_hcl(output, handwriting, Traits(**codes), synthetic=is_synthetic)
    print_message(f"Wrote {written_count:,} of the {len(characters):,} characters to {output}")


@click.command("stand-in")
@click.argument("output_directory", metavar="DIRECTORY", type=PATH_TYPE)
@click.option(
    "--train-font", "train_fonts", type=PATH_TYPE, multiple=True, required=True, help="A font for hh* writers."
)
@click.option("--test-font", "test_fonts", type=PATH_TYPE, multiple=True, required=True, help="A font for xx* writers.")
@click.option("--train-writers", "train_writer_count", type=click.IntRange(1, 999), default=30)
@click.option("--test-writers", "test_writer_count", type=click.IntRange(1, 999), default=20)
@options.character_options
@click.option("--seed", type=click.IntRange(min=0), default=0)
def write_synthetic_corpus(
    output_directory: Path,
    train_fonts: Sequence[Path],
    test_fonts: Sequence[Path],
    train_writer_count: int,
    test_writer_count: int,
    characters: str | None,
    charset: Sequence[str],
    seed: int,
) -> None:
    """Write a synthetic corpus from fonts, with a random distortion per writer."""
    from glyphfill_handwriting.corpus.synthetic import create_synthetic_corpus

    selected_characters = options.select_characters(characters, charset)
    with create_progress_bar("Writing", train_writer_count + test_writer_count, "writers") as bar:
        create_synthetic_corpus(
            output_directory,
            train_fonts,
            test_fonts,
            train_writer_count,
            test_writer_count,
            selected_characters,
            seed,
            bar.update,
        )
    print_message(f"Wrote {train_writer_count + test_writer_count:,} synthetic writers to {output_directory}")


COMMANDS = (write_corpus_file, write_synthetic_corpus)
