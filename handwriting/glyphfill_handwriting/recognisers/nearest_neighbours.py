"""Nearest neighbours by matrix products."""

import numpy as np
from numpy.typing import NDArray


def compute_squared_distances(
    points: NDArray[np.float32], reference_points: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Return the squared distance from each of `points` to each of `reference_points`. Leading axes are batches."""
    distances = (-2 * points) @ reference_points.swapaxes(-1, -2)
    distances += np.vecdot(points, points)[..., :, None]
    distances += np.vecdot(reference_points, reference_points)[..., None, :]
    return distances


def find_nearest_indices(distances: NDArray[np.float32], neighbour_count: int) -> NDArray[np.intp]:
    """Return the unordered indices of up to `neighbour_count` smallest `distances` along the last axis."""
    return np.argpartition(distances, min(neighbour_count, distances.shape[-1]) - 1, axis=-1)[..., :neighbour_count]
