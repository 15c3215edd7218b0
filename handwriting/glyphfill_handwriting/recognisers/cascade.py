"""The cascade: nearest class means select a candidate group, and projected gradient features classify within it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glyphfill_handwriting.recognisers.features import Features, extract_gradient_features
from glyphfill_handwriting.recognisers.nearest_neighbours import compute_squared_distances, find_nearest_indices
from glyphfill_handwriting.recognisers.normalisation import NormalisedGlyphs

GROUP_SIZE = 50
PROJECTIONS = ("lda", "lpp", "mfa")
DEFAULT_DIMENSIONS = 160
MAX_DIMENSIONS = 256


@dataclass(frozen=True)
class CascadeClassifier:
    # The mean gradient features of each class.
    means: Features
    # One for each of PROJECTIONS, best direction first, shaped (3, 512, MAX_DIMENSIONS).
    projections: NDArray[np.float32]

    @cached_property
    def _templates(self) -> NDArray[np.float32]:
        return self.means @ self.projections

    def predict_labels(
        self, normalised_glyphs: NormalisedGlyphs, projections: Sequence[str], dimensions: Sequence[int]
    ) -> NDArray[np.intp]:
        """Return labels shaped (projections, dimensions, N). Each projection is truncated to ascending `dimensions`."""
        features = extract_gradient_features(normalised_glyphs)
        groups = find_nearest_indices(compute_squared_distances(features, self.means), GROUP_SIZE)
        labels = np.empty((len(projections), len(dimensions), len(normalised_glyphs)), np.intp)
        for row, projection in zip(labels, map(PROJECTIONS.index, projections), strict=True):
            differences = self._templates[projection][groups, : dimensions[-1]]
            differences -= (features @ self.projections[projection, :, : dimensions[-1]])[:, None]
            parts = np.split(differences, dimensions[:-1], axis=-1)
            distances = np.cumsum([np.einsum("ijk,ijk->ij", part, part) for part in parts], axis=0)
            row[:] = groups[np.arange(len(normalised_glyphs)), distances.argmin(-1)]
        return labels
