"""The three experiments of Xue (2017), for either architecture."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from string import ascii_letters, digits

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from glyphfill.charsets import KANA
from glyphfill.files import stage_output
from glyphfill.raster.contact_sheet import render_contact_sheet
from glyphfill.samples.glyph_set import InputGlyphSet
from glyphfill_training.evaluation.evaluator import Comparison, Evaluator
from glyphfill_training.evaluation.scores import Scores

SCRIPTS = {"letters": ascii_letters, "digits": digits, "kana": KANA}
_SHEET_COLUMNS = 16

type _ResultsByLabel = dict[str, tuple[Comparison, Scores]]


def run_experiments(
    evaluator: Evaluator,
    fonts: Sequence[InputGlyphSet],
    sample_counts: Sequence[int],
    default_sample_count: int,
    output_directory: Path,
) -> Iterator[tuple[str, Scores]]:
    """Yield each label and its scores, and write the plots, contact sheets and results.json to `output_directory`.

    The first of `fonts` is trained with each of `sample_counts`, and every font with `default_sample_count`. The
    first font's style, which was trained only on hanzi, then generates `SCRIPTS`.
    """
    runs = dict.fromkeys(
        [(0, sample_count) for sample_count in sample_counts]
        + [(font_index, default_sample_count) for font_index in range(len(fonts))]
    )
    experiments: dict[str, _ResultsByLabel] = {"samples": {}, "fonts": {}, "scripts": {}}
    for font_index, sample_count in runs:
        font = fonts[font_index]
        run = evaluator.create_run(font, sample_count)
        hanzi_comparison = run.compare_glyphs()
        scores = hanzi_comparison.compute_scores()
        yield f"{font.name}, {sample_count:,} samples", scores
        if font_index == 0 and sample_count in sample_counts:
            experiments["samples"][str(sample_count)] = hanzi_comparison, scores
        if sample_count == default_sample_count:
            experiments["fonts"][font.name] = hanzi_comparison, scores
        if font_index == 0 and sample_count == default_sample_count:
            for script, characters in SCRIPTS.items():
                if set(characters) & set(font.characters):
                    script_comparison = run.compare_glyphs(characters)
                    script_scores = script_comparison.compute_scores()
                    experiments["scripts"][script] = script_comparison, script_scores
                    yield f"{font.name}, {script}", script_scores
        # Written after every run, so that an interrupted job keeps its completed results.
        _write_results(experiments, output_directory)


def _write_results(experiments: Mapping[str, _ResultsByLabel], output_directory: Path) -> None:
    results = {
        name: {label: asdict(scores) for label, (_, scores) in runs.items()} for name, runs in experiments.items()
    }
    with stage_output(output_directory / "results.json") as path:
        path.write_text(json.dumps(results, indent=2, ensure_ascii=False) + "\n", "utf-8")
    for name, runs in experiments.items():
        if runs:
            with stage_output(output_directory / f"{name}.png") as path:
                _plot_scores(name, results[name]).savefig(path, dpi=80)
            with stage_output(output_directory / f"{name}-glyphs.png") as path:
                _render_glyph_rows(name, [comparison for comparison, _ in runs.values()]).save(path)


def _render_glyph_rows(experiment: str, comparisons: Sequence[Comparison]) -> Image.Image:
    if experiment == "samples":
        # Every sample count has the same reference glyphs.
        rows = [*(comparison.generated for comparison in comparisons), comparisons[0].reference]
    else:
        rows = [row for comparison in comparisons for row in (comparison.generated, comparison.reference)]
    padded_rows = [
        np.pad(row[:_SHEET_COLUMNS], ((0, max(_SHEET_COLUMNS - len(row), 0)), (0, 0), (0, 0))) for row in rows
    ]
    return render_contact_sheet(np.concatenate(padded_rows), _SHEET_COLUMNS)


def _plot_scores(experiment: str, runs: Mapping[str, Mapping[str, float]]) -> Figure:
    score_names = list(next(iter(runs.values())))
    figure = Figure((3 * len(score_names), 3.2), layout="constrained")
    for axes, score_name in zip(figure.subplots(1, len(score_names)), score_names, strict=True):
        values = [scores[score_name] for scores in runs.values()]
        if experiment == "samples":
            axes.semilogx([int(sample_count) for sample_count in runs], values, "o-")
            axes.set_xlabel("samples")
        else:
            axes.bar(range(len(runs)), values)
            axes.set_xticks(range(len(runs)), list(runs), rotation=40, ha="right", parse_math=False)
        axes.set(title=score_name.replace("_", " "), ylim=(0, 1.1 * max(values) or 1))
    return figure
