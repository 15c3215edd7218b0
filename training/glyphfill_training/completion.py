"""The main job: from an input path to a written font."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from glyphfill.building import Report, plan_job
from glyphfill.charsets import DEFAULT_CHARSET
from glyphfill.client.local import LocalGlyphs
from glyphfill.errors import InputError
from glyphfill.opentype.faces import list_paths
from glyphfill.provenance.store import RecordStore
from glyphfill.samples import open_input
from glyphfill.styles.repository import Repository
from glyphfill_training.progress import CompletionProgress
from glyphfill_training.recipe import Architecture, Recipe
from glyphfill_training.training_steps import create_recipe, prepare_repository, run_training

if TYPE_CHECKING:
    from glyphfill_training.train import TrainedStyle

_TEMPORARY_STYLE_NAME = "style"


def complete_font(
    input_path: str | Path | Sequence[str | Path],
    output: str | Path,
    *,
    # Input
    face: str | int | None = None,
    instance: str | None = None,
    have_rights: bool = False,
    keep: str = "",
    # Output
    charset: str | Path | Sequence[str | Path] = DEFAULT_CHARSET,
    family: str | None = None,
    proof: str | Path | bool = True,
    force: bool = False,
    workers: int | None = None,
    # Training
    style: str | None = None,
    repository: str | Path | None = None,
    steps: int | None = None,
    seed: int = Recipe.seed,
    source: str | Path | None = None,
    source_face: str | int | None = None,
    architecture: Architecture = Recipe.architecture,
    batch_size: int | None = None,
    base: str | Path | None = None,
    keep_failed: bool = False,
    # Dependencies
    store: RecordStore | None = None,
    progress: CompletionProgress | None = None,
) -> Report:
    """Train a style on `input_path`, generate the characters of `charset` that it lacks, and write them to `output`.

    Each option is the flag of `glyphfill complete` with the same name, and `proof=False` is `--no-proof`. The style
    is discarded unless `style` and `repository` are passed. `store` holds the provenance records of completed fonts.
    Nothing is printed: `progress` receives the messages. An invalid input or output raises `InputError` before
    training starts.
    """
    if (style is None) != (repository is None):
        raise InputError("To publish the style, pass both `style` and `repository`.")
    progress = progress or CompletionProgress()
    recipe = create_recipe(
        steps=steps,
        seed=seed,
        source=source,
        source_face=source_face,
        architecture=architecture,
        batch_size=batch_size,
        base=base,
        keep_failed=keep_failed,
    )
    style_name = _TEMPORARY_STYLE_NAME if style is None else style
    destination = None if repository is None else prepare_repository(Path(repository), style_name)

    paths = list_paths(input_path)
    glyph_set = open_input(
        paths,
        face=face,
        instance=instance,
        have_rights=have_rights,
        keep=keep,
        store=store,
        on_message=progress.on_message,
    )
    protected_paths = [*paths, *filter(None, (source, base))]
    job = plan_job(
        output, charset, glyph_set, family=family, proof=proof, inputs=protected_paths, force=force, store=store
    )
    samples = glyph_set.samples
    if not job.plan.missing_characters and not destination:
        progress.on_message(f"{glyph_set.name} has every character of the set, so there is nothing to generate.")
        return job.write_outputs()

    trained_style = run_training(samples, recipe, progress)
    with (
        _publish_style(trained_style, destination, style_name, progress) as (repository_root, version),
        LocalGlyphs(repository_root) as generator,
    ):
        return job.run(generator, style_name, version=version, workers=workers, resumable=False, progress=progress)


@contextmanager
def _publish_style(
    trained_style: TrainedStyle, destination: Repository | None, name: str, progress: CompletionProgress
) -> Iterator[tuple[Path, int]]:
    """Yield the repository root and the version. The repository is temporary unless `destination` accepts the style."""
    if destination and trained_style.is_publishable(destination, name):
        style = trained_style.publish_style(destination, name)
        progress.on_style_published(style)
        yield destination.root, style.version
        return
    if destination:
        progress.on_message(
            f"The draft does not replace the current version of {name}. To publish it, add --keep-failed."
        )
    with tempfile.TemporaryDirectory(prefix="glyphfill-") as temporary_directory:
        root = Path(temporary_directory)
        yield root, trained_style.publish_style(Repository(root), name).version
