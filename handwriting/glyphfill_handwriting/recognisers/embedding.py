"""Graph embedding: the one solver behind LDA, LPP and MFA, which differ only in their two graphs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from glyphfill_handwriting.recognisers.features import Features

# A symmetric matrix with a row and a column for each feature.
type Scatter = NDArray[np.float64]


@dataclass(frozen=True)
class Objective:
    """Find directions `a` that make aᵀ·intrinsic·a small and aᵀ·penalty·a large."""

    intrinsic: Scatter
    penalty: Scatter


def solve_embedding(objective: Objective, dimensions: int, shrinkage: float = 0.0) -> NDArray[np.float64]:
    """Return the top `dimensions` solutions of penalty·a = λ·intrinsic·a, as columns, with aᵀ·intrinsic·a = 1.

    `shrinkage` interpolates `intrinsic` towards a scaled identity, which keeps it invertible with few writers.
    """
    feature_count = len(objective.intrinsic)
    # With one sample per class, the intrinsic scatter is only rounding error, and the floor replaces it.
    scaled_identity = (
        max(np.trace(objective.intrinsic), 1e-3 * np.trace(objective.penalty), 1e-3)
        / feature_count
        * np.eye(feature_count)
    )
    intrinsic = (1 - shrinkage) * objective.intrinsic + shrinkage * scaled_identity
    _, directions = linalg.eigh(objective.penalty, intrinsic)
    return directions[:, ::-1][:, :dimensions]


def build_undirected_graph(starts: NDArray[np.integer], ends: NDArray[np.integer], node_count: int) -> sparse.csr_array:
    """Return the symmetric 0/1 adjacency matrix of the edges from `starts` to `ends`."""
    adjacency = sparse.csr_array((np.ones(len(starts), np.float32), (starts, ends)), shape=(node_count, node_count))
    return (adjacency + adjacency.T).sign()


def compute_laplacian_scatter(features: Features, weights: sparse.csr_array) -> Scatter:
    """Xᵀ(D − W)X, which is the sum of (xᵢ − xⱼ)(xᵢ − xⱼ)ᵀ over the edges of the graph."""
    laplacian = sparse.diags_array(weights.sum(1)) - weights
    scatter = (features.T @ (laplacian @ features)).astype(np.float64)
    return (scatter + scatter.T) / 2
