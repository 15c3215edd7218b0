"""The corpus commands that run recognisers: train, report and score."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphfill_cli.commands.corpus import handwriting_inputs, options
from glyphfill_cli.commands.corpus.options import PATH_TYPE
from glyphfill_cli.connection import ConnectionOptions
from glyphfill_cli.output_files import PLOT_FILE, RECOGNISER_FILE, TEXT_FILE
from glyphfill_cli.progress import create_progress_bar, print_message

if TYPE_CHECKING:
    from glyphfill_handwriting.corpus import Writer
    from glyphfill_handwriting.recognisers.model import Recognisers

_TRAINING_WRITER_PATTERN, _TEST_WRITER_PATTERN = "hh*", "xx*"


@click.command("train")
@options.corpus_argument
@click.option("-o", "--output", type=PATH_TYPE, required=True, help="The output file, such as recognisers.npz.")
@click.option(
    "-w", "--writer", "patterns", multiple=True, default=[_TRAINING_WRITER_PATTERN], help="A name or a pattern."
)
@options.character_options
@options.trait_options
def train_recognisers(
    corpus_path: Path,
    output: Path,
    patterns: Sequence[str],
    characters: str | None,
    charset: Sequence[str],
    code_table_path: Path | None,
    **traits: Sequence[str],
) -> None:
    """Train all four recognisers, and save them for `report` and `score`."""
    options.check_output(output, code_table_path, *charset, file_type=RECOGNISER_FILE)
    with options.open_corpus(corpus_path, code_table_path) as corpus:
        writers = options.require_writers(corpus, patterns, traits)
    recognisers = _train_with_progress(writers, options.select_characters(characters, charset))
    recognisers.save_npz(output)
    print_message(f"Wrote {output}: {len(recognisers.characters):,} characters from {len(writers):,} writers")


@click.command("report")
@options.corpus_argument
@click.option(
    "--train",
    "training_patterns",
    multiple=True,
    metavar="NAME",
    help=f"Writers to train on. [default: {_TRAINING_WRITER_PATTERN}]",
)
@click.option("--model", "model_path", type=PATH_TYPE, help="Recognisers that `train` saved, in place of --train.")
@click.option(
    "--test",
    "test_patterns",
    multiple=True,
    metavar="NAME",
    help=f"Writers to test on. [default: {_TEST_WRITER_PATTERN}, or all but --train]",
)
@options.character_options
@options.trait_options
@click.option(
    "--by", multiple=True, type=click.Choice([*options.TRAITS, "writer"]), default=["education", "age", "occupation"]
)
@click.option(
    "--plot", "plot_path", type=PATH_TYPE, help="Plot accuracy against dimension in this .png, .svg or .pdf file."
)
@click.option("--curve", "curve_path", type=PATH_TYPE, help="Write the plot's data to this file.")
@options.output_options
def report_error_rates(
    corpus_path: Path,
    training_patterns: Sequence[str],
    model_path: Path | None,
    test_patterns: Sequence[str],
    characters: str | None,
    charset: Sequence[str],
    code_table_path: Path | None,
    by: Sequence[str],
    plot_path: Path | None,
    curve_path: Path | None,
    output_format: str | None,
    output: Path | None,
    **traits: Sequence[str],
) -> None:
    """Report each recogniser's error rates by group of writers.

    The trait options filter the test writers.
    """
    from glyphfill_handwriting.recognisers import evaluation, reports
    from glyphfill_handwriting.recognisers.model import Recognisers

    if model_path and training_patterns:
        raise click.UsageError("Pass either --train or --model.")
    output_paths = [path.resolve() for path in (output, curve_path, plot_path) if path]
    if len(set(output_paths)) < len(output_paths):
        raise click.UsageError("--output, --curve and --plot must be different files.")
    for path, file_type in ((output, TEXT_FILE), (curve_path, TEXT_FILE), (plot_path, PLOT_FILE)):
        options.check_output(path, code_table_path, *charset, model_path, file_type=file_type)
    if plot_path:
        reports.check_plot_path(plot_path)
    selected_characters = options.select_characters(characters, charset)
    with options.open_corpus(corpus_path, code_table_path) as corpus:
        training_writers = [] if model_path else corpus.writers(*training_patterns or [_TRAINING_WRITER_PATTERN])
        test_writers = options.require_writers(
            corpus, test_patterns or ["*" if training_patterns else _TEST_WRITER_PATTERN], traits
        )
    if not test_patterns:
        test_writers = [writer for writer in test_writers if writer not in training_writers]
    evaluation.check_split([writer.file.digest for writer in training_writers], test_writers)
    recognisers = (
        Recognisers.load_npz(model_path) if model_path else _train_with_progress(training_writers, selected_characters)
    )
    with create_progress_bar("Evaluating", len(test_writers), "writers") as bar:
        result = evaluation.evaluate(recognisers, test_writers, selected_characters, bar.update)
    if result.unknown_sample_count:
        print_message(
            f"Left out {result.unknown_sample_count:,} samples of characters that the recognisers were not trained on."
        )
    options.write_table(reports.build_error_table(result, by, corpus.codes), output_format, output)
    if curve_path:
        options.write_table(reports.build_dimension_table(result), None, curve_path)
    if plot_path:
        reports.plot_dimensions(result, plot_path)


@click.command("score")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH_TYPE)
@click.option("--model", "model_path", type=PATH_TYPE, required=True, help="Recognisers that `train` saved.")
@handwriting_inputs.style_options
@options.character_options
@options.output_options
def score_handwriting(
    inputs: Sequence[Path],
    model_path: Path,
    style: str | None,
    repository: Path | None,
    server: str | None,
    connection: ConnectionOptions,
    characters: str | None,
    charset: Sequence[str],
    output_format: str | None,
    output: Path | None,
) -> None:
    """Measure the recognition error rate of a style, and of the writer's own samples in INPUT.

    Both are scored on the same characters. Either may be omitted.
    """
    from glyphfill_handwriting.recognisers import scoring
    from glyphfill_handwriting.recognisers.model import Recognisers

    if not inputs and not style:
        raise click.UsageError("Pass --style, INPUT or both.")
    options.check_output(output, model_path, *charset, *inputs)
    recognisers = Recognisers.load_npz(model_path)
    handwriting_by_name = {"own": handwriting_inputs.load_handwriting(inputs)[0]} if inputs else {}
    if any(scoring.is_training_file(recognisers, path) for path in inputs):
        print_message("The recognisers were trained on this writer, which inflates both scores. Prefer a test writer.")
    selected_characters = options.select_characters(characters, charset) or recognisers.characters
    common_characters = scoring.find_common_characters(
        recognisers, selected_characters, *(handwriting.characters for handwriting in handwriting_by_name.values())
    )
    if style:
        handwriting_by_name[f"style {style}"] = handwriting_inputs.generate_handwriting(
            style, repository, server, connection, common_characters
        )
    options.write_table(
        scoring.build_score_table(recognisers, handwriting_by_name, common_characters), output_format, output
    )


def _train_with_progress(writers: Sequence[Writer], characters: str | None) -> Recognisers:
    from glyphfill_handwriting.recognisers.training import train

    with create_progress_bar("Training", len(writers), "writers") as bar:
        return train(writers, characters, bar.update)


COMMANDS = (train_recognisers, report_error_rates, score_handwriting)
