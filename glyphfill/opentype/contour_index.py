"""Indexes many closed contours in one flat array, so that a few NumPy calls process a batch of glyphs."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Positions on the canvas as x + iy, in canvas pixels with y down.
type Points = NDArray[np.complex128]
type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Flags = NDArray[np.bool_]

# The radius of the widest convolution kernel.
_MARGIN = 4


class CanvasLocations(NamedTuple):
    """Points on the canvases of several glyphs."""

    points: Points
    glyph: Indices

    def select_points(self, glyph: int) -> Points:
        return self.points[self.glyph == glyph]


def expand_counts(counts: Indices) -> tuple[Indices, Indices]:
    """For consecutive groups of `counts` items, return each item's group and its index within the group."""
    group = np.arange(len(counts)).repeat(counts)
    return group, np.arange(len(group)) - (counts.cumsum() - counts)[group]


def sum_by_group(groups: Indices, values: NDArray, group_count: int) -> Floats:
    return np.asarray(np.bincount(groups.ravel(), values.ravel(), group_count), float)


def compute_cross_product(a: Points, b: Points) -> Floats:
    return a.real * b.imag - a.imag * b.real


class ContourIndex:
    """The layout of contours of `sizes` items, ordered by glyph. `contour_glyph` is each contour's glyph index.

    `contour`, `index`, `glyph`, `next` and `previous` have one entry per item.
    """

    def __init__(self, sizes: Indices, contour_glyph: Indices) -> None:
        self.sizes, self.contour_glyph = sizes, contour_glyph
        self.last = sizes.cumsum() - 1
        self.first = self.last - sizes + 1
        self.item_count = int(sizes.sum())

    @cached_property
    def contour(self) -> Indices:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached_property
    def index(self) -> Indices:
        return np.arange(self.item_count) - self.first.repeat(self.sizes)

    @cached_property
    def glyph(self) -> Indices:
        return self.contour_glyph.repeat(self.sizes)

    @cached_property
    def next(self) -> Indices:
        following = np.arange(1, self.item_count + 1)
        following[self.last] = self.first
        return following

    @cached_property
    def previous(self) -> Indices:
        preceding = np.arange(-1, self.item_count - 1)
        preceding[self.first] = self.last
        return preceding

    @cached_property
    def glyph_slices(self) -> dict[int, slice]:
        """The range of items of each non-empty glyph."""
        glyphs, starts = np.unique(self.contour_glyph, return_index=True)
        bounds = [*self.first[starts].tolist(), self.item_count]
        return {glyph: slice(*item_range) for glyph, item_range in zip(glyphs.tolist(), pairwise(bounds), strict=True)}

    def repeat_items(self, counts: Indices | Flags) -> ContourIndex:
        """Return the layout with each item repeated `counts` times. Contours that become empty are dropped."""
        sizes = np.add.reduceat(counts, self.first, dtype=np.intp)
        return ContourIndex(sizes[sizes > 0], self.contour_glyph[sizes > 0])

    def regroup_items(self, contour: Indices) -> ContourIndex:
        """Return the layout of new items, given each one's `contour` in ascending order. No contour may be empty."""
        return ContourIndex(np.bincount(contour), self.contour_glyph)

    def offset_items(self, items: Indices, offset: Indices | int) -> Indices:
        contour = self.contour[items]
        first = self.first[contour]
        return first + (items - first + offset) % self.sizes[contour]

    def sum_by_contour(self, values: NDArray) -> NDArray:
        return np.add.reduceat(values, self.first)

    def accumulate_by_glyph(self, values: Floats) -> Floats:
        """Cumulative sums along the last axis. They restart at each glyph, so rounding errors do not propagate."""
        sums = np.empty_like(values)
        for item_range in self.glyph_slices.values():
            np.add.accumulate(values[..., item_range], -1, out=sums[..., item_range])
        return sums

    def find_max_items(self, values: Floats) -> Indices:
        max_indices = np.flatnonzero(values == np.maximum.reduceat(values, self.first).repeat(self.sizes))
        return max_indices[max_indices.searchsorted(self.first)]

    def compute_areas(self, points: Points) -> Floats:
        """Return each contour's signed area: positive for an outer contour, negative for a hole."""
        return self.sum_by_contour(compute_cross_product(points, points[self.next])) / 2

    def compute_curve_ends(self, points: Points, on_curve: Flags) -> tuple[Points, Points]:
        """Return the start and end of each off-curve point's curve: an on-curve neighbour or an implied midpoint."""
        before, after = points[self.previous], points[self.next]
        start = np.where(on_curve[self.previous], before, (before + points) / 2)
        return start, np.where(on_curve[self.next], after, (after + points) / 2)

    def convolve_values(self, values: Floats, *kernels: Floats) -> list[Floats]:
        """Convolve `values` circularly within each contour. Each of `kernels` is symmetric and of odd length."""
        padded_indices, item_indices = self._padding_indices
        padded = values[padded_indices]
        return [np.convolve(padded, kernel, "same")[item_indices] for kernel in kernels]

    @cached_property
    def _padding_indices(self) -> tuple[Indices, Indices]:
        """The item indices with circular padding around each contour, and each item's index in that array."""
        shift = _MARGIN * (2 * np.arange(len(self.sizes)) + 1)
        padded_indices = np.arange(self.item_count + 2 * _MARGIN * len(shift)) - shift.repeat(self.sizes + 2 * _MARGIN)
        margin_offsets = np.arange(1, _MARGIN + 1)[:, None]
        padded_indices[self.first + shift - margin_offsets] = self.first + -margin_offsets % self.sizes
        padded_indices[self.last + shift + margin_offsets] = self.first + (margin_offsets - 1) % self.sizes
        return padded_indices, np.arange(self.item_count) + shift.repeat(self.sizes)
