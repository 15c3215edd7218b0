"""`glyphfill scan`."""

from pathlib import Path

import click

from glyphfill.files import require_empty_directory
from glyphfill_cli.inputs import keep_option
from glyphfill_cli.progress import print_message


@click.command("scan")
@click.argument("photos", metavar="PHOTO...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", default="samples", type=click.Path(path_type=Path), help="A new directory for the samples."
)
@keep_option
def command(photos: tuple[Path, ...], output: Path, keep: str) -> None:
    """Turn photos of filled-in sheets into a directory of samples.

    Each PHOTO is a JPEG, PNG, HEIC, TIFF or PDF file, or a directory of them. Pages may be in any order.
    """
    from glyphfill.samples import CONTACT_SHEET_NAME
    from glyphfill_handwriting.input_readers import scan_pages
    from glyphfill_handwriting.scans.sample_export import write_samples

    require_empty_directory(output)
    scan_result = scan_pages(photos, keep, print_message)
    write_samples(scan_result, output)
    click.echo(f"Wrote {len(scan_result.samples):,} of {len(scan_result.characters):,} characters to {output}.")
    click.echo(f"Check them in {output / CONTACT_SHEET_NAME}.")
