"""The quality benchmark on its seven fonts, or on others.

    python -m benchmarks.quality [NAME|FONT...] [--samples N] [--suggested] [--source FONT] [--sheets DIR]

With --source, it also scores the test characters as generated from the bundled fallback. With --misreads N, it counts
how many of N further characters OCR misreads, and how many of those are among the least confident 5%.
"""

import argparse
import time
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from glyphfill.raster.canvas import to_ink
from glyphfill.samples import open_input, read_source_sfnt
from glyphfill.suggestions import suggest_characters
from glyphfill_cli.scoring import SCORE_TABLE_HEADER, format_score_row
from glyphfill_training.data.splits import SAMPLE_CHARACTERS
from glyphfill_training.evaluation.evaluator import EvaluationRun, Evaluator
from glyphfill_training.evaluation.ocr import check_ocr_matches
from glyphfill_training.evaluation.scores import Scores
from glyphfill_training.recipe import Recipe
from glyphfill_training.train import train_style

DEBIAN_FONT_DIRECTORY = Path("/usr/share/fonts/truetype")
FONTS = {
    "song": DEBIAN_FONT_DIRECTORY / "arphic-gbsn00lp/gbsn00lp.ttf",
    "hei": DEBIAN_FONT_DIRECTORY / "wqy/wqy-microhei.ttc",
    "round": DEBIAN_FONT_DIRECTORY / "motoya-l-maruberi/MTLmr3m.ttf",
    "kai": DEBIAN_FONT_DIRECTORY / "arphic-gkai00mp/gkai00mp.ttf",
    "oblique": DEBIAN_FONT_DIRECTORY / "smiley-sans/SmileySans-Oblique.ttf",
    "brush": DEBIAN_FONT_DIRECTORY / "kouzan-mouhitsu/kouzan-mouhitsu-gyosho.ttf",
    "hand": DEBIAN_FONT_DIRECTORY / "seto/setofont.ttf",
}


def score_fallback_source(run: EvaluationRun) -> Scores:
    manifest = run.style.manifest.model_copy(update={"sources": run.style.manifest.sources[1:]})
    return replace(run, style=replace(run.style, manifest=manifest)).compare_glyphs().compute_traced_scores()


def describe_ocr_errors(run: EvaluationRun, character_count: int) -> str:
    """Count OCR errors on `character_count` rare characters. A heavy font's reference glyphs cause many too."""
    available_characters = [
        character for character in SAMPLE_CHARACTERS[::-1] if run.font.rasterizer.get_extent(character)
    ]
    comparison = run.compare_glyphs("".join(available_characters[: 4 * character_count : 4]))
    generated_errors, reference_errors = (
        ~check_ocr_matches(to_ink(glyphs), comparison.characters)
        for glyphs in (comparison.generated, comparison.reference)
    )
    least_confident_indices = np.argsort(comparison.confidence, kind="stable")[: character_count // 20]
    generated_only_errors = generated_errors & ~reference_errors
    return (
        f"of {len(generated_errors)} characters, {generated_errors.sum()} generated and {reference_errors.sum()} "
        f"reference glyphs misread; {generated_only_errors.sum()} only when generated, "
        f"{generated_only_errors[least_confident_indices].sum()} of those in the least confident 5%"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fonts", nargs="*", default=list(FONTS))
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--suggested", action="store_true", help="train on the suggested characters")
    parser.add_argument("--misreads", type=int, default=0, metavar="N")
    parser.add_argument("--source", type=Path)
    parser.add_argument("--base", type=Path)
    parser.add_argument("--sheets", type=Path, help="the output directory for contact sheets")
    options = parser.parse_args()
    recipe = Recipe(base=options.base, own_source=options.source and read_source_sfnt(options.source), keep_failed=True)

    def train_timed_style(samples):
        start_time = time.perf_counter()
        style = train_style(samples, recipe)
        print(f"trained in {time.perf_counter() - start_time:.0f} s from {style.manifest.sources[0].name}")
        return style

    print(SCORE_TABLE_HEADER)
    results: dict[str, list[Scores]] = {}
    for name in options.fonts:
        glyph_set, candidate_characters = open_input(FONTS.get(name, Path(name)), have_rights=True), SAMPLE_CHARACTERS
        if options.suggested:
            candidate_characters = suggest_characters(
                options.samples, allowed_characters="".join(set(candidate_characters) & set(glyph_set.characters))
            )
        run = Evaluator(train_timed_style).create_run(glyph_set, options.samples, candidate_characters)
        comparison = run.compare_glyphs()
        rows = {
            "source": comparison.compute_source_scores(),
            "bitmaps": comparison.compute_scores(),
            "outlines": comparison.compute_traced_scores(),
        }
        for stage, scores in rows.items():
            results.setdefault(stage, []).append(scores)
            print(format_score_row(f"{name}, {stage}", scores), flush=True)
        if options.source:
            print(format_score_row(f"{name}, outlines from the fallback source", score_fallback_source(run)))
        if options.misreads:
            print(f"{name}: {describe_ocr_errors(run, options.misreads)}", flush=True)
        if options.sheets:
            options.sheets.mkdir(parents=True, exist_ok=True)
            comparison.render_contact_sheet().save(options.sheets / f"{Path(name).stem}.png")
    for stage, scores in results.items():
        print(format_score_row(f"mean, {stage}", Scores(*np.mean([astuple(row) for row in scores], axis=0))))


if __name__ == "__main__":
    main()
