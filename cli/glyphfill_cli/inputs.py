"""The input arguments that `train`, `complete` and `evaluate` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphfill_cli.options import combine_options
from glyphfill_cli.progress import print_message

if TYPE_CHECKING:
    from glyphfill.samples import InputGlyphSet

keep_option = click.option(
    "--keep", default="", metavar="CHARACTERS", help="Handwritten characters to use even if their cells are rejected."
)
have_rights_option = click.option(
    "--have-rights", is_flag=True, help="Confirm that you may modify a font marked as restricted."
)
# The parameters of `load_glyph_set`.
input_options = combine_options(
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(path_type=Path)),
    click.option("--face", metavar="NAME|INDEX", help="Which face of a font collection to use."),
    click.option("--instance", metavar="NAME|AXIS=VALUE,...", help="Which instance of a variable font to use."),
    have_rights_option,
    keep_option,
)


def load_glyph_set(
    inputs: Sequence[Path],
    face: str | None = None,
    instance: str | None = None,
    have_rights: bool = False,
    keep: str = "",
) -> InputGlyphSet:
    """Call `open_input`, and print its messages."""
    from glyphfill.samples import open_input

    return open_input(
        inputs, face=face, instance=instance, have_rights=have_rights, keep=keep, on_message=print_message
    )
