"""Finds the minimum-cost sequence of spans that covers each contour, by dynamic programming.

No span crosses a fixed knot, so the runs between fixed knots are independent. All advance by one knot per step.
"""

from itertools import pairwise

import numpy as np

from glyphfill.opentype.contour_index import Flags, Floats, Indices

# In segments. Two lines that meet at a smooth point would make a curve look like a polygon.
_LINE_JOIN_COST = 1.5


def find_min_cost_path(
    start: Indices, end: Indices, costs: Floats, is_fixed: Flags, depth: Indices
) -> tuple[Indices, Flags]:
    """Return the indices of the selected spans, in order, and which of them are lines.

    Spans run from the knots `start` to the knots `end`, and are sorted by `end`. `costs` has their costs as lines
    and as arcs. `depth` is each knot's index within its run.
    """
    # Sort the spans by depth. NumPy uses a radix sort for 16-bit integers.
    order = depth.astype(np.int16)[end].argsort(kind="stable")
    start, end, costs = start[order], end[order], costs.take(order, 1)
    first_spans = np.flatnonzero(np.diff(end, prepend=-1))
    knots, bounds = end[first_spans], np.append(first_spans, len(end))
    # Each knot's column in the cost tables. The last column, of zero cost, is for a fixed knot that starts a run.
    column = np.full(len(is_fixed), -1)
    column[knots] = np.arange(len(knots))
    start_column, end_columns = np.where(is_fixed, -1, column)[start], column[knots[is_fixed[knots]]]

    # The minimum cost of a path to each knot, by the type of its last span and of the next span: line or arc.
    end_costs, start_costs = np.zeros((2, 2, len(knots) + 1))
    for low, high in pairwise([0, *np.bincount(depth[knots]).cumsum()[1:].tolist()]):
        spans = slice(bounds[low], bounds[high])
        costs[:, spans] += start_costs.take(start_column[spans], 1)
        line_cost, arc_cost = np.minimum.reduceat(
            costs[:, spans], first_spans[low:high] - bounds[low], 1, out=end_costs[:, low:high]
        )
        np.minimum(line_cost + _LINE_JOIN_COST, arc_cost, out=start_costs[0, low:high])
        np.minimum(line_cost, arc_cost, out=start_costs[1, low:high])

    min_cost_spans = map(np.flatnonzero, costs == end_costs[:, :-1].repeat(np.diff(bounds), 1))
    last_line, last_arc = (spans[spans.searchsorted(first_spans)] for spans in min_cost_spans)
    is_selected, is_straight = np.zeros((2, len(order)), bool)
    knot, is_line = end_columns, np.zeros(len(end_columns), bool)
    while len(knot):
        is_line = end_costs[0, knot] + _LINE_JOIN_COST * is_line < end_costs[1, knot]
        span = np.where(is_line, last_line[knot], last_arc[knot])
        is_selected[order[span]], is_straight[order[span]] = True, is_line
        knot = start_column[span]
        knot, is_line = knot[knot >= 0], is_line[knot >= 0]
    return np.flatnonzero(is_selected), is_straight[is_selected]
