"""`glyphfill corpus`: commands that query and write handwriting corpora, and run recognisers on them."""

import os

import click

from glyphfill_cli.commands.corpus import export, queries, recognition


@click.group("corpus")
def command() -> None:
    """Query HCL2000 and CASIA corpora, and run the baseline recognisers.

    CORPUS is a directory of .hcl or .gnt files, or one such file. To make a font from a writer, pass their file to
    `glyphfill complete`.
    """
    # Nothing here uses BLAS's threads, and starting them would slow every query.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


for subcommand in (*queries.COMMANDS, *export.COMMANDS, *recognition.COMMANDS):
    command.add_command(subcommand)
