"""`glyphfill build`."""

from pathlib import Path

import click

from glyphfill_cli.connection import ConnectionOptions, connection_options
from glyphfill_cli.inputs import have_rights_option, load_glyph_set
from glyphfill_cli.jobs import JobOptions, job_options, print_report


@click.command("build")
@click.option("--style", required=True, metavar="NAME", help="The name of a served style.")
@click.option("--version", type=click.IntRange(1, 2**31 - 1), help="Its version.  [default: the newest]")
@click.option("--server", default="127.0.0.1:50051", metavar="HOST:PORT", help="Where `glyphfill serve` listens.")
@job_options
@click.option(
    "--into",
    type=click.Path(path_type=Path),
    multiple=True,
    metavar="FONT",
    help="Your own glyphs, to preserve and extend. Repeat it for the slices of a web font.",
)
@click.option("--face", metavar="NAME|INDEX", help="Which face of an --into collection to use.")
@click.option("--instance", metavar="NAME|AXIS=VALUE,...", help="Which instance of a variable --into font to use.")
@have_rights_option
@connection_options
def command(
    style: str,
    version: int | None,
    server: str,
    options: JobOptions,
    into: tuple[Path, ...],
    face: str | None,
    instance: str | None,
    have_rights: bool,
    connection: ConnectionOptions,
) -> None:
    """Write a font from a style that is being served.

    If it is interrupted, the same command resumes from its checkpoint.
    """
    from glyphfill.building import plan_job
    from glyphfill.styles.repository import check_style_name
    from glyphfill_cli.console_progress import ConsoleProgress

    if not into and (face or instance):
        raise click.UsageError("--face and --instance select from the --into font. Pass --into too.")
    check_style_name(style)
    with connection.create_client(server) as client:
        glyph_set = load_glyph_set(into, face, instance, have_rights) if into else None
        job = plan_job(
            options.output,
            options.charset,
            glyph_set,
            family=options.family,
            proof=options.proof,
            inputs=into,
            force=options.force,
        )
        with ConsoleProgress(options.output) as progress:
            report = job.run(client, style, version=version, workers=options.workers, progress=progress)
    print_report(report)
