"""An evaluation as error rates with intervals, by group of writers, and as a plot."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from glyphfill.errors import InputError
from glyphfill.files import stage_output
from glyphfill_handwriting.corpus.tables import Table
from glyphfill_handwriting.corpus.traits import CodeTable
from glyphfill_handwriting.recognisers.cascade import PROJECTIONS
from glyphfill_handwriting.recognisers.evaluation import CURVE_DIMENSIONS, ErrorCounts, Evaluation
from glyphfill_handwriting.recognisers.model import METHODS

DEFAULT_GROUPS = ("education", "age", "occupation")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_UPPER_QUANTILE = 0.975


class ErrorRate(NamedTuple):
    """Rates are percentages, and intervals are at 95%."""

    data: str
    recogniser: str
    by: str
    group: str | int | None
    writers: int
    samples: int
    errors: int
    error_percent: float
    # For more samples by these same writers.
    low: float
    high: float
    # For other writers of the same group. None if the group has only one.
    writers_low: float | None
    writers_high: float | None


def error_rates(
    evaluation: Evaluation, by: Sequence[str] = DEFAULT_GROUPS, codes: CodeTable | None = None
) -> list[ErrorRate]:
    """Return each recogniser's error rate overall, and grouped by each key in `by`: a trait or "writer"."""
    groups: list[tuple[str, str | int | None, list[ErrorCounts]]] = [
        ("all", None, list(evaluation.counts_by_writer.values()))
    ]
    groups += [(key, *group) for key in by for group in _group_counts(evaluation, key, codes or CodeTable()).items()]
    return [
        _compute_error_rate(writer_counts, method, key, group, synthetic=evaluation.synthetic)
        for key, group, writer_counts in groups
        for method in METHODS
    ]


def build_error_table(
    evaluation: Evaluation, by: Sequence[str] = DEFAULT_GROUPS, codes: CodeTable | None = None
) -> Table:
    return Table(ErrorRate._fields, error_rates(evaluation, by, codes))


def _compute_error_rate(
    writer_counts: Sequence[ErrorCounts], method: str, by: str, group: str | int | None, synthetic: bool
) -> ErrorRate:
    errors, sample_counts = (
        [error_counts.get_error_count(method) for error_counts in writer_counts],
        [error_counts.sample_count for error_counts in writer_counts],
    )
    rate = sum(errors) / sum(sample_counts)
    rates = (
        rate,
        *compute_wilson_interval(rate, sum(sample_counts)),
        *(compute_clustered_interval(errors, sample_counts) or (None, None)),
    )
    percentages = (None if value is None else round(100 * value, 3) for value in rates)
    totals = len(writer_counts), sum(sample_counts), sum(errors)
    return ErrorRate._make((get_data_label(synthetic), method, by, group, *totals, *percentages))


def get_data_label(synthetic: bool) -> str:
    """Return the `data` column's value. Every row has it, so that synthetic results cannot be taken for real ones."""
    return "synthetic" if synthetic else "corpus"


def compute_wilson_interval(
    rate: float, sample_count: float, quantile: float = special.ndtri(_UPPER_QUANTILE)
) -> tuple[float, float]:
    correction = quantile**2 / sample_count
    centre, radius = rate + correction / 2, np.sqrt(correction * rate * (1 - rate) + correction**2 / 4)
    return max(0.0, float((centre - radius) / (1 + correction))), min(1.0, float((centre + radius) / (1 + correction)))


def compute_clustered_interval(errors: Sequence[int], sample_counts: Sequence[int]) -> tuple[float, float] | None:
    """Return Wilson's interval at the effective sample size, since errors are correlated within a writer."""
    writer_count, total = len(sample_counts), sum(sample_counts)
    if writer_count < 2:
        return None
    rate = sum(errors) / total
    variance = (
        writer_count / (writer_count - 1) * np.sum((np.array(errors) - rate * np.array(sample_counts)) ** 2) / total**2
    )
    effective_sample_count = min(total, rate * (1 - rate) / variance) if variance else total
    return compute_wilson_interval(rate, effective_sample_count, special.stdtrit(writer_count - 1, _UPPER_QUANTILE))


def build_dimension_table(evaluation: Evaluation) -> Table:
    """The cascade's accuracy in percent, for each number of dimensions and each projection."""
    rows = zip(CURVE_DIMENSIONS, _compute_accuracies(evaluation).T.tolist(), strict=True)
    return Table(
        ("data", "dimensions", *PROJECTIONS), [(get_data_label(evaluation.synthetic), d, *row) for d, row in rows]
    )


def _compute_accuracies(evaluation: Evaluation) -> NDArray[np.float64]:
    total = evaluation.total
    return (100 - 100 * total.cascade_errors / total.sample_count).round(3)


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"{path} must end in {', '.join(PLOT_SUFFIXES)} to hold a plot.")


def plot_dimensions(evaluation: Evaluation, path: Path) -> None:
    from matplotlib.figure import Figure  # imported lazily: it takes half a second

    check_plot_path(path)
    figure = Figure(figsize=(6.4, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    curves = _compute_accuracies(evaluation)
    for name, curve, marker in zip(PROJECTIONS, curves, "os^", strict=True):
        axes.plot(CURVE_DIMENSIONS, curve, marker=marker, markersize=4, label=name.upper())
    # Exclude the two lowest dimensions from the y range, which would otherwise hide the differences between curves.
    min_accuracy, max_accuracy = curves[:, 2:].min(), curves.max()
    margin = max(max_accuracy - min_accuracy, 1) / 10
    title_prefix = "Synthetic data" if evaluation.synthetic else "Cascade"
    title = (
        f"{title_prefix}: {len(evaluation.counts_by_writer)} test writers, {evaluation.total.sample_count:,} samples"
    )
    axes.set(
        title=title, xlabel="Dimensions", ylabel="Accuracy (%)", ylim=(min_accuracy - 3 * margin, max_accuracy + margin)
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with stage_output(path) as staging_path:
        figure.savefig(staging_path)


def _group_counts(evaluation: Evaluation, key: str, codes: CodeTable) -> dict[str | int | None, list[ErrorCounts]]:
    """Group the error counts by `key`, in code order. Writers whose format lacks the trait are omitted."""
    if key == "writer":
        return {writer.id: [error_counts] for writer, error_counts in evaluation.counts_by_writer.items()}
    code_count_pairs = (
        (getattr(writer.traits, key), error_counts) for writer, error_counts in evaluation.counts_by_writer.items()
    )
    groups = defaultdict(list)
    for code, error_counts in sorted(
        (pair for pair in code_count_pairs if pair[0] is not None), key=lambda pair: pair[0]
    ):
        groups[codes.get_label(key, code)].append(error_counts)
    return groups
