"""The two-stage classifier: directional elements select 30 candidates, and cosine transformations rank them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glyphfill_handwriting.recognisers.features import Features, extract_transformed_elements
from glyphfill_handwriting.recognisers.nearest_neighbours import compute_squared_distances, find_nearest_indices
from glyphfill_handwriting.recognisers.normalisation import NormalisedGlyphs

CANDIDATE_COUNT = 30


@dataclass(frozen=True)
class TwoStageClassifier:
    # The mean directional elements of each class.
    means: Features
    # Whitens the within-class covariance, so that Euclidean distances are Mahalanobis distances.
    whitening: NDArray[np.float32]

    @cached_property
    def _templates(self) -> Features:
        return self.means @ self.whitening

    def predict_labels(self, normalised_glyphs: NormalisedGlyphs) -> NDArray[np.intp]:
        """Return the label of the template nearest to any transformation of each glyph."""
        elements = extract_transformed_elements(normalised_glyphs)
        patterns = (elements.reshape(-1, elements.shape[-1]) @ self.whitening).reshape(elements.shape)
        candidates = find_nearest_indices(compute_squared_distances(patterns[:, 0], self._templates), CANDIDATE_COUNT)
        distances = compute_squared_distances(patterns, self._templates[candidates]).min(1)
        return candidates[np.arange(len(normalised_glyphs)), distances.argmin(1)]
