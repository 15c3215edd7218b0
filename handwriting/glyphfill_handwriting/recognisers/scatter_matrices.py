"""Scatter matrices for LDA, LPP and MFA, accumulated block by block without retaining samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from glyphfill_handwriting.recognisers.cascade import GROUP_SIZE
from glyphfill_handwriting.recognisers.embedding import (
    Objective,
    Scatter,
    build_undirected_graph,
    compute_laplacian_scatter,
)
from glyphfill_handwriting.recognisers.features import Features
from glyphfill_handwriting.recognisers.nearest_neighbours import compute_squared_distances, find_nearest_indices

LPP_NEIGHBOURS = 20
MFA_NEIGHBOURS = 3
MFA_MARGINAL_PAIRS = 20
_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Block:
    """Samples sorted by class."""

    features: Features
    labels: NDArray[np.intp]

    @cached_property
    def class_slices(self) -> list[slice]:
        """The rows of each class that the block holds."""
        starts = np.flatnonzero(np.diff(self.labels, prepend=-1, append=-1)).tolist()
        return list(map(slice, starts, starts[1:], strict=False))

    def iterate_chunks(self) -> Iterator[Block]:
        """Yield chunks of complete classes, of about `_CHUNK_ROWS` rows, to bound the size of temporary arrays."""
        start = 0
        for rows in self.class_slices:
            if rows.stop - start >= _CHUNK_ROWS or rows.stop == len(self.labels):
                yield Block(self.features[start : rows.stop], self.labels[start : rows.stop])
                start = rows.stop


class ClassScatter:
    """LDA's graphs join all samples of a class and all samples, so their scatters need only sums."""

    def __init__(self, class_count: int, feature_count: int) -> None:
        self._counts = np.zeros(class_count, np.int64)
        self._sums = np.zeros((class_count, feature_count))
        self._products = np.zeros((feature_count, feature_count))

    def add_block(self, block: Block) -> None:
        """The block need not be sorted."""
        for start in range(0, len(block.labels), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            features, labels = block.features[rows], block.labels[rows]
            unique_labels, indices = np.unique(labels, return_inverse=True)
            membership = sparse.csr_array((np.ones(len(labels), np.float32), (indices, np.arange(len(labels)))))
            self._counts += np.bincount(labels, minlength=len(self._counts))
            self._sums[unique_labels] += membership @ features
            self._products += features.T @ features

    @property
    def means(self) -> NDArray[np.float64]:
        return self._sums / np.maximum(self._counts, 1)[:, None]

    def build_objective(self) -> Objective:
        total, between_scatter = self._sums.sum(0), self._sums.T @ self.means
        return Objective(
            self._products - between_scatter, between_scatter - np.outer(total, total) / self._counts.sum()
        )


class LocalityScatter:
    """LPP: neighbours stay close (XᵀLX) while the samples, weighted by their degrees, stay spread out (XᵀDX)."""

    def __init__(self, feature_count: int) -> None:
        self._laplacian, self._products = np.zeros((2, feature_count, feature_count))
        self._sum, self._degrees = np.zeros(feature_count), 0.0

    def add_block(self, block: Block) -> None:
        for chunk in block.iterate_chunks():
            weights = _build_intraclass_graph(chunk, LPP_NEIGHBOURS)
            # Each sample is also its own neighbour, so that one that is alone in its class has a non-zero degree.
            degrees = weights.sum(1) + 1
            weighted = chunk.features * np.sqrt(degrees)[:, None]
            self._laplacian += compute_laplacian_scatter(chunk.features, weights)
            self._products += weighted.T @ weighted
            self._sum += degrees @ chunk.features
            self._degrees += float(degrees.sum())

    def build_objective(self) -> Objective:
        """The penalty is centred: otherwise the first direction would be the trivial one, constant over samples."""
        return Objective(self._laplacian, self._products - np.outer(self._sum, self._sum) / self._degrees)


class MarginScatter:
    """MFA: neighbours within a class stay close, while each class's closest pairs with other classes move apart."""

    def __init__(self, feature_count: int) -> None:
        self._intrinsic, self._penalty = np.zeros((2, feature_count, feature_count))

    def add_block(self, block: Block) -> None:
        for chunk in block.iterate_chunks():
            self._intrinsic += compute_laplacian_scatter(chunk.features, _build_intraclass_graph(chunk, MFA_NEIGHBOURS))
        self._penalty += _compute_pair_scatter(block.features, _find_marginal_pairs(block))

    def build_objective(self) -> Objective:
        return Objective(self._intrinsic, self._penalty)


def _build_intraclass_graph(block: Block, neighbour_count: int) -> sparse.csr_array:
    """Connect each sample to its `neighbour_count` nearest neighbours of the same class."""
    starts, ends = [], []
    for rows in block.class_slices:
        distances = compute_squared_distances(block.features[rows], block.features[rows])
        np.fill_diagonal(distances, np.inf)
        neighbour_indices = find_nearest_indices(distances, min(neighbour_count, len(distances) - 1))
        starts.append(np.arange(rows.start, rows.stop).repeat(neighbour_indices.shape[1]))
        ends.append(rows.start + neighbour_indices.ravel())
    return build_undirected_graph(np.concatenate(starts), np.concatenate(ends), len(block.labels))


def _find_marginal_pairs(block: Block) -> NDArray[np.intp]:
    """Each class's closest pairs of a member and a sample of another class in its group, shaped (pairs, 2)."""
    features, class_slices = block.features, block.class_slices
    if len(class_slices) < 2:
        return np.empty((0, 2), np.intp)
    means = np.stack([features[rows].mean(0) for rows in class_slices])
    groups = (
        NearestNeighbors(n_neighbors=min(GROUP_SIZE, len(class_slices)) - 1)
        .fit(means)
        .kneighbors(return_distance=False)
    )
    members = [np.arange(rows.start, rows.stop) for rows in class_slices]
    squared_norms = np.einsum("ij,ij->i", features, features)
    pairs = []
    for rows, group in zip(class_slices, groups, strict=True):
        other_rows = np.concatenate([members[other] for other in group])
        distances = (
            squared_norms[other_rows, None] + squared_norms[rows] - 2 * (features[other_rows] @ features[rows].T)
        )
        other, member = np.unravel_index(find_nearest_indices(distances.ravel(), MFA_MARGINAL_PAIRS), distances.shape)
        pairs.append(np.stack([rows.start + member, other_rows[other]], 1))
    return np.unique(np.sort(np.concatenate(pairs), 1), axis=0)


def _compute_pair_scatter(features: Features, pairs: NDArray[np.intp]) -> Scatter:
    scatter = np.zeros((features.shape[1],) * 2)
    for start in range(0, len(pairs), _CHUNK_ROWS):
        first, second = pairs[start : start + _CHUNK_ROWS].T
        differences = features[first] - features[second]
        scatter += differences.T @ differences
    return scatter
