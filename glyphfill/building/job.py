"""A build job: validate it, generate and vectorize the missing glyphs, and write the font and its proof."""

import operator
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain, islice
from pathlib import Path

import loky

from glyphfill import charsets
from glyphfill.building.checkpoint import BuildCheckpoint
from glyphfill.building.results import GlyphResult, trace_and_compile_images, vectorize_and_compile_glyphs
from glyphfill.building.worker_pool import map_in_workers
from glyphfill.client.glyphs import Glyph, GlyphSource, Status, StyleInfo
from glyphfill.errors import GlyphfillError
from glyphfill.fonts import FontPlan, WrittenFont, plan_font
from glyphfill.proof import ProofDestination, Review, write_proof
from glyphfill.provenance.store import RecordStore
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.samples import InputGlyphSet
from glyphfill.styles.vectorization import VectorizationParameters

_GLYPHS_PER_TASK = 64
# Tracing this many glyphs takes as long as starting a worker process.
_MIN_GLYPHS_PER_WORKER = 300


class Progress:
    """The callbacks of `Job.run`. Each does nothing unless it is overridden."""

    def started(self, total: int, resumed: int) -> None:
        """`total` counts the glyphs to generate and the images to trace. `resumed` of them are in the checkpoint."""

    def advanced(self, count: int) -> None:
        """`count` more characters have been processed."""

    def writing(self) -> None:
        """All characters have been processed, and the output files are about to be written."""


@dataclass(frozen=True)
class Report:
    font: WrittenFont
    proof: Path | None
    review: Review


@dataclass(frozen=True)
class Job:
    plan: FontPlan
    charset: str
    proof: ProofDestination | None

    def run(
        self,
        source: GlyphSource,
        style: str,
        *,
        version: int | None = None,
        workers: int | None = None,
        resumable: bool = True,
        progress: Progress | None = None,
    ) -> Report:
        """Generate with one `version` of `style`, by default the newest. `workers` defaults to the core count."""
        progress = progress or Progress()
        style_info = source.describe(style, version)
        checkpoint = BuildCheckpoint(self.plan, style_info) if resumable else None
        requested_characters = set(self.plan.missing_characters)
        stored_results = checkpoint.read_results() if checkpoint else []
        results = {result.character: result for result in stored_results if result.character in requested_characters}
        progress.started(len(requested_characters) + len(self.plan.images), len(results))

        remaining_characters = "".join(c for c in self.plan.missing_characters if c not in results)
        remaining_count = len(remaining_characters) + len(self.plan.images)
        worker_count = min(workers or loky.cpu_count(), remaining_count // _MIN_GLYPHS_PER_WORKER)
        with (
            closing(_stream_glyphs(source, style_info, remaining_characters)) as glyphs,
            closing(map_in_workers(operator.call, self._create_tasks(glyphs, style_info), worker_count)) as batches,
        ):
            for batch in batches:
                if checkpoint:
                    checkpoint.add_results(result for result in batch if result.character in requested_characters)
                results.update((result.character, result) for result in batch)
                progress.advanced(len(batch))

        progress.writing()
        report = self.write_outputs(results.values(), style_info)
        if checkpoint:
            checkpoint.remove_file()
        return report

    def write_outputs(self, results: Iterable[GlyphResult] = (), style: StyleInfo | None = None) -> Report:
        """Write the font and the proof. This is the last step of `run`, and the only one if no character is missing."""
        results_by_character = {result.character: result for result in results}
        requested_results = [
            results_by_character[character]
            for character in self.plan.missing_characters
            if character in results_by_character
        ]
        confidence = {result.character: result.confidence for result in requested_results if result.glyph}
        if not confidence and any(result.status is Status.DAMAGED for result in requested_results):
            raise GlyphfillError("Every generated glyph is damaged. Train with more steps or more samples.")
        glyphs = (result.glyph for result in results_by_character.values() if result.glyph)
        font = self.plan.write_font(glyphs, *((style.placement, style.squareness) if style else (EM_SQUARE, 0.0)))
        review = _create_review(confidence, [result for result in requested_results if not result.glyph], font)
        if not self.proof:
            return Report(font, None, review)
        # Chosen again, since a job for another format may have written its proof in the meantime.
        proof_path = self.proof.choose_path()
        write_proof(proof_path, font, review, self.charset, partial(self.proof.check_path, proof_path))
        return Report(font, proof_path, review)

    def _create_tasks(self, glyphs: Iterator[Glyph], style: StyleInfo) -> Iterator[Callable[[], list[GlyphResult]]]:
        """Yield picklable tasks: batches of the generated `glyphs`, then of the user's images."""
        compiler, parameters = self.plan.compiler, VectorizationParameters.from_metadata(style)
        for glyph_batch in batched(glyphs, _GLYPHS_PER_TASK, strict=False):
            yield partial(
                vectorize_and_compile_glyphs, compiler, self.plan.spacing, style.placement, parameters, glyph_batch
            )
        for image_batch in batched(self.plan.images.items(), _GLYPHS_PER_TASK, strict=False):
            yield partial(trace_and_compile_images, compiler, style.squareness, image_batch)


def plan_job(
    output: str | Path,
    charset: str | Path | Sequence[str | Path] = charsets.DEFAULT_CHARSET,
    design: InputGlyphSet | None = None,
    *,
    family: str | None = None,
    proof: str | Path | bool = True,
    inputs: Iterable[str | Path] = (),
    force: bool = False,
    store: RecordStore | None = None,
) -> Job:
    """Run every check that needs no style, and raise `InputError` if one fails.

    `charset` is a set's name, a text file, or several to join. `design` holds the user's glyphs, from `open_input`.
    `proof` is the page's path, or whether to write it beside the font. Without `force`, only an unedited output and
    a proof are replaced. The files of `design`, `charset` and `inputs` never are. `store` receives a copy of the
    font's provenance record, and defaults to the one in the user's data directory.
    """
    charset_names = [charset] if isinstance(charset, str | Path) else charset
    characters = charsets.load_charsets(charset_names)
    protected_paths = [Path(path) for path in (*inputs, *charset_names)]
    plan = plan_font(Path(output), design, characters, family=family, inputs=protected_paths, force=force, store=store)
    if not proof:
        return Job(plan, characters, None)
    proof_destination = ProofDestination(plan.destination, None if proof is True else Path(proof))
    proof_destination.check_path(proof_destination.choose_path())
    return Job(plan, characters, proof_destination)


def _create_review(confidence: dict[str, float], failures: Sequence[GlyphResult], font: WrittenFont) -> Review:
    written_characters = set(font.generated)
    omitted_results = [result for result in failures if result.character not in written_characters]
    return Review(
        confidence,
        unsupported="".join(result.character for result in omitted_results if result.status is Status.UNSUPPORTED),
        damaged="".join(result.character for result in omitted_results if result.status is Status.DAMAGED),
        retained="".join(result.character for result in failures if result.character in written_characters),
    )


def _stream_glyphs(glyph_source: GlyphSource, style: StyleInfo, characters: str) -> Generator[Glyph]:
    glyphs = glyph_source.stream(style.name, characters, version=style.version)
    first_glyphs = list(islice(glyphs, 1))
    # A stream is pinned to its initial weights, but a failover may have changed them since `style` was read.
    if glyph_source.describe(style.name, style.version).model_sha256 != style.model_sha256:
        raise GlyphfillError(f"The style {style.name!r} was replaced during generation. Run the job again.")
    yield from chain(first_glyphs, glyphs)
