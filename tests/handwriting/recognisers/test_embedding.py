"""The solver, compared with scikit-learn and with dense implementations of the graph definitions."""

import itertools

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from glyphfill_handwriting.recognisers import scatter_matrices
from glyphfill_handwriting.recognisers.embedding import solve_embedding
from glyphfill_handwriting.recognisers.scatter_matrices import Block, ClassScatter, LocalityScatter, MarginScatter

CLASS_COUNT, FEATURE_COUNT, DIMENSION_COUNT = 6, 10, 4


@pytest.fixture
def block(monkeypatch):
    monkeypatch.setattr(scatter_matrices, "_CHUNK_ROWS", 50)
    generator = np.random.default_rng(0)
    labels = np.repeat(np.arange(CLASS_COUNT), [30, 45, 25, 2, 38, 1])
    noise = (
        generator.normal(size=(len(labels), FEATURE_COUNT)) @ generator.normal(size=(FEATURE_COUNT, FEATURE_COUNT)) / 3
    )
    return Block((generator.normal(size=(CLASS_COUNT, FEATURE_COUNT))[labels] + noise + 1).astype(np.float32), labels)


def solve_blocks(scatter, *blocks):
    for block in blocks:
        scatter.add_block(block)
    return solve_embedding(scatter.build_objective(), DIMENSION_COUNT)


def build_intraclass_weights(block, neighbour_count):
    distances = cdist(block.features, block.features)
    weights = np.zeros_like(distances)
    for i, label in enumerate(block.labels):
        for j in [j for j in np.argsort(distances[i]) if j != i and block.labels[j] == label][:neighbour_count]:
            weights[i, j] = weights[j, i] = 1
    return weights


def compute_laplacian(weights):
    return np.diag(weights.sum(1)) - weights


def assert_smallest_solutions(directions, left, right):
    """`directions` solve left·a = λ·right·a for the smallest λ, in order."""
    smallest = np.sort(np.linalg.eigvals(np.linalg.solve(right, left)).real)[:DIMENSION_COUNT]
    np.testing.assert_allclose(left @ directions, right @ directions * smallest, rtol=2e-3, atol=2e-2)
    np.testing.assert_allclose(directions.T @ left @ directions, np.eye(DIMENSION_COUNT), atol=2e-3)


def test_blockwise_lda_matches_scikit_learn(block):
    halves = (Block(block.features[start::2], block.labels[start::2]) for start in (0, 1))
    actual = solve_blocks(ClassScatter(CLASS_COUNT, FEATURE_COUNT), *halves)
    expected = LinearDiscriminantAnalysis().fit(block.features.astype(float), block.labels).scalings_
    assert max(subspace_angles(actual[:, [k]], expected[:, [k]])[0] for k in range(DIMENSION_COUNT)) < 1e-3


def test_lpp_solves_its_equation(block):
    weights = build_intraclass_weights(block, 20) + np.eye(len(block.labels))
    x = block.features - np.average(block.features, axis=0, weights=weights.sum(1))
    directions = solve_blocks(LocalityScatter(FEATURE_COUNT), block)
    assert_smallest_solutions(directions, x.T @ compute_laplacian(weights) @ x, x.T @ np.diag(weights.sum(1)) @ x)


def test_mfa_solves_its_equation(block):
    x, distances = block.features, cdist(block.features, block.features)
    penalty = np.zeros_like(distances)
    for label in range(CLASS_COUNT):
        pairs = itertools.product(np.flatnonzero(block.labels == label), np.flatnonzero(block.labels != label))
        for i, j in sorted(pairs, key=distances.__getitem__)[:20]:
            penalty[i, j] = penalty[j, i] = 1
    directions = solve_blocks(MarginScatter(FEATURE_COUNT), block)
    assert_smallest_solutions(
        directions,
        x.T @ compute_laplacian(build_intraclass_weights(block, 3)) @ x,
        x.T @ compute_laplacian(penalty) @ x,
    )
