"""Fits all segments to the edges jointly, minimising the squared distance along the normal.

The unknowns are the vertices of the control polygon: corners and off-curve points. Each smooth joint lies at a
fixed fraction of a side of that polygon, so it is smooth for any vertex positions. Tangential distance has no cost,
so two sides can extend to a corner that sampling has rounded.
"""

import numpy as np

from glyphfill.opentype.contour_index import CanvasLocations, ContourIndex, Flags, Floats, Indices, Points, sum_by_group
from glyphfill.tracing.edges import POINT_SPACING, Edges
from glyphfill.tracing.segmentation import Segments

# The Bezier parameters at which each segment is compared with the edge.
_T = (np.arange(8)[:, None] + 0.5) / 8
_BEZIER_BASIS = np.hstack([(1 - _T) ** 2, 2 * _T * (1 - _T), _T**2])
_BEZIER_DERIVATIVE = np.hstack([_T - 1, 1 - 2 * _T, _T])
# The weight that pulls a vertex towards its initial position, as an equivalent edge length in pixels.
_REGULARISATION_WEIGHT = 0.005
_SOLVER_STEPS = 15
# Prevents a division by zero for a glyph that has already converged.
_EPSILON = 1e-12
# In pixels: the spline's maximum distance from a sharp edge, and a corner's maximum displacement.
_MAX_RESIDUAL, _MAX_CORNER_DISPLACEMENT = 0.8, 2.5


class Spline:
    """A quadratic spline. Segments are on the last axis of its arrays, along which NumPy is fastest."""

    def __init__(self, edges: Edges, segments: Segments, squareness: float) -> None:
        self.edges, self.segments = edges, segments
        # Sharpening concave corners removes ink, and a style with low squareness has few convex ones to offset that.
        self._edge_bias = 0.022 * (1 - 0.7 * squareness)
        self.contour_index = contour_index = segments.contour_index
        before, after = contour_index.previous, contour_index.next
        starts_at_corner, is_curved = segments.starts_at_corner, ~segments.is_straight
        start, middle = edges.interpolate_points(
            contour_index.contour, segments.start + segments.length * np.array([[0], [0.5]])
        )
        end = start[after]
        control = 2 * middle - (start + end) / 2

        is_present = np.stack([starts_at_corner, is_curved], 1)
        self.vertices: Points = np.stack([start, control], 1)[is_present]
        vertex_counts = starts_at_corner.astype(np.intp) + is_curved
        polygon_index = contour_index.repeat_items(vertex_counts)
        # A segment depends only on the vertex at or before its start, and on the next two.
        first, last_of_contour = vertex_counts.cumsum() - vertex_counts, polygon_index.last[contour_index.contour]
        previous_vertex = np.where(
            first > last_of_contour, last_of_contour, polygon_index.previous[np.minimum(first, last_of_contour)]
        )
        left = np.where(starts_at_corner, first, previous_vertex)
        self.vertex_indices = np.stack([left, polygon_index.next[left], polygon_index.next[polygon_index.next[left]]])

        # Initialise each smooth joint's fraction of its side from the lengths before and after it.
        start_handle, end_handle, chord = np.abs(control - start), np.abs(end - control), np.abs(end - start)
        length_before = np.where(is_curved, end_handle, chord + end_handle[before] * ~starts_at_corner)[before] + 1e-6
        length_after = np.where(is_curved, start_handle, chord + start_handle[after] * ~starts_at_corner[after]) + 1e-6
        self.joint_fraction = length_before / (length_before + length_after) * ~starts_at_corner
        self.is_implied = np.zeros_like(starts_at_corner)
        self._probe_positions = segments.length * _T
        self._initial_vertices = self.vertices
        self._coordinate_index = ContourIndex(2 * polygon_index.sizes, polygon_index.contour_glyph)
        softness = np.bincount(contour_index.glyph, segments.softness) / np.bincount(contour_index.glyph).clip(1)
        self._regularisation = _REGULARISATION_WEIGHT * softness[self._coordinate_index.glyph]
        self._nearest_edge_points, self._is_outlier = np.empty(0, complex), np.empty(0, bool)

    def imply_joints(self) -> None:
        """Snap joints that are near the midpoint of two off-curve points to it, where TrueType stores no point."""
        is_curved = ~self.segments.is_straight
        self.is_implied = (
            is_curved & is_curved[self.contour_index.previous] & (np.abs(self.joint_fraction - 0.5) < 0.24)
        )
        self.joint_fraction[self.is_implied] = 0.5

    def compute_joints(self) -> Points:
        """Return the start point of each segment."""
        left, right = self.vertices[self.vertex_indices[:2]]
        return left + (right - left) * self.joint_fraction

    def fit_vertices(self, unknowns: Indices | None = None) -> None:
        """Take one Gauss-Newton step. Coordinates (x, y, x, y, ...) with the same label in `unknowns` become equal."""
        coordinate_count = 2 * len(self.vertices)
        unknowns = np.arange(coordinate_count) if unknowns is None else unknowns
        group_sizes = np.maximum(np.bincount(unknowns, minlength=coordinate_count), 1)
        position = sum_by_group(unknowns, self.vertices.view(float), coordinate_count) / group_sizes
        vertices = position[unknowns].view(complex)
        weights = self._compute_weights()
        bezier = (weights * vertices[self.vertex_indices]).sum(1)
        fitted, tangent = (
            _apply_basis(matrix, bezier.view(float)).view(complex) for matrix in (_BEZIER_BASIS, _BEZIER_DERIVATIVE)
        )
        tangent *= 1 / (np.abs(tangent) + 1e-9)
        residual, weight = self._compute_residuals(fitted, tangent)

        # The derivative of each probe's normal offset with respect to the six coordinates of its segment's vertices.
        normal = np.stack([-tangent.imag, tangent.real], 1)
        jacobian = (_apply_basis(_BEZIER_BASIS, weights)[:, :, None] * normal[:, None]).reshape(len(_T), 6, -1)
        weighted = jacobian * weight[:, None]
        unknown_indices = unknowns[2 * self.vertex_indices[:, None] + np.arange(2)[:, None]].reshape(6, -1)
        right_hand_side = sum_by_group(unknown_indices, np.einsum("tip,tp->ip", weighted, residual), coordinate_count)
        right_hand_side += (
            sum_by_group(unknowns, (self._initial_vertices - vertices).view(float), coordinate_count)
            * self._regularisation
        )
        blocks = np.einsum("tip,tjp->ijp", weighted, jacobian)
        displacement = _solve_linear_system(
            blocks, unknown_indices, group_sizes * self._regularisation, right_hand_side, self._coordinate_index
        )
        self.vertices = (position + displacement)[unknowns].view(complex)

    def _compute_weights(self) -> Floats:
        """Return the matrices that map a segment's three vertices to its Bezier points. Shape (3, 3, segment count)."""
        end_fraction = np.where(self.segments.starts_at_corner, 1, self.joint_fraction)[self.contour_index.next]
        zeros = np.zeros_like(self.joint_fraction)
        is_straight, start = self.segments.is_straight, np.stack([1 - self.joint_fraction, self.joint_fraction, zeros])
        end = np.where(is_straight, [1 - end_fraction, end_fraction, zeros], [zeros, 1 - end_fraction, end_fraction])
        return np.stack([start, np.where(is_straight, (start + end) / 2, [[0], [1], [0]]), end])

    def _compute_residuals(self, fitted: Points, tangent: Points) -> tuple[Floats, Floats]:
        """Return each probe's distance along its normal to the edge, and its weight."""
        segments, contour, inverse_rotation = self.segments, self.contour_index.contour, tangent.conj()
        start, length = segments.start, segments.length
        starts_at_corner, softness = segments.starts_at_corner, segments.softness
        tangential_offset = (
            (fitted - self.edges.interpolate_points(contour, start + self._probe_positions)) * inverse_rotation
        ).real / POINT_SPACING
        # A larger shift would move a short segment's probes around a stroke's tip, to the opposite side.
        max_displacement = (length / 2).clip(max=6)
        self._probe_positions = positions = self._probe_positions + np.minimum(
            np.maximum(tangential_offset, -max_displacement), max_displacement
        )
        self._nearest_edge_points = self.edges.interpolate_points(contour, start + positions)
        residual = ((self._nearest_edge_points - fitted) * inverse_rotation).imag
        corner_distance = np.minimum(
            np.where(starts_at_corner, positions, 9),
            np.where(starts_at_corner[self.contour_index.next], length - positions, 9),
        )
        confidence = ((corner_distance * (POINT_SPACING / softness**0.6) - 0.35) / 0.6).clip(0.02, 1)
        self._is_outlier = np.abs(residual) * confidence > _MAX_RESIDUAL * softness.clip(1)
        return residual - self._edge_bias * (softness - 1).clip(0), confidence * (length * (POINT_SPACING / len(_T)))

    def find_outliers(self) -> CanvasLocations:
        """Return the locations where the spline is far from the edge, or a displaced corner forms a spike."""
        segments, corner = self.segments, self.vertex_indices[0]
        is_displaced_corner = segments.starts_at_corner & (
            np.abs(self.vertices - self._initial_vertices)[corner] > _MAX_CORNER_DISPLACEMENT + 0.6 * segments.softness
        )
        probe, segment = np.argwhere(self._is_outlier).T
        return CanvasLocations(
            np.concatenate(
                [self._initial_vertices[corner[is_displaced_corner]], self._nearest_edge_points[probe, segment]]
            ),
            np.concatenate([self.contour_index.glyph[is_displaced_corner], self.contour_index.glyph[segment]]),
        )

    def compute_points(self) -> tuple[Points, Flags, ContourIndex]:
        """Return the points that TrueType stores, their on-curve flags, and their contour index."""
        is_implied = self.is_implied.copy()
        is_implied[self.contour_index.first] = False
        is_present = np.stack([~is_implied, ~self.segments.is_straight], 1)
        segment, is_control = np.nonzero(is_present)
        points = np.stack([self.compute_joints(), self.vertices[self.vertex_indices[1]]], 1)[is_present]
        return points, is_control == 0, self.contour_index.regroup_items(self.contour_index.contour[segment])


def _apply_basis(matrix: Floats, bezier_points: Floats) -> Floats:
    return np.einsum("tb,b...->t...", matrix, bezier_points)


def _solve_linear_system(
    blocks: Floats, unknown_indices: Indices, diagonal: Floats, residual: Floats, coordinate_index: ContourIndex
) -> Floats:
    """Solve by conjugate gradients. The matrix is `diagonal` plus each of `blocks` at its `unknown_indices`.

    Each glyph has its own step size, so its result is independent of the batch.
    """
    coordinate_count = len(residual)
    starts = np.array([glyph_slice.start for glyph_slice in coordinate_index.glyph_slices.values()])
    sizes = np.diff(starts, append=coordinate_count)
    preconditioner = 1 / (sum_by_group(unknown_indices, blocks.diagonal().T, coordinate_count) + diagonal)
    displacement, direction = np.zeros(coordinate_count), residual * preconditioner
    residual_norm = np.add.reduceat(residual * direction, starts)
    for _ in range(_SOLVER_STEPS):
        product = (
            sum_by_group(unknown_indices, np.einsum("ijp,jp->ip", blocks, direction[unknown_indices]), coordinate_count)
            + diagonal * direction
        )
        step = (residual_norm / (np.add.reduceat(direction * product, starts) + _EPSILON)).repeat(sizes)
        displacement += step * direction
        residual = residual - step * product
        preconditioned_residual = residual * preconditioner
        residual_norm, previous_norm = np.add.reduceat(residual * preconditioned_residual, starts), residual_norm
        direction = preconditioned_residual + (residual_norm / (previous_norm + _EPSILON)).repeat(sizes) * direction
    return displacement
