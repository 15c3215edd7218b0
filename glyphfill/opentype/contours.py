"""Glyph outlines as Bézier segments, read through HarfBuzz."""

from collections.abc import Iterator
from itertools import chain

import uharfbuzz as hb

# The points of a line (2), a quadratic (3) or a cubic (4), both ends included, as x + yj in font units.
type Segment = tuple[complex, ...]
# Closed: each segment starts where the previous one ends.
type Contour = list[Segment]


def read_contours(font: hb.Font, character: str) -> list[Contour]:
    """TrueType's implied on-curve points become segment ends, and components are decomposed."""
    contours: list[Contour] = []
    font.draw_glyph(font.get_nominal_glyph(ord(character)) or 0, _DRAW_FUNCTIONS, contours)
    # The first item of each contour holds only its start point.
    return [contour[1:] for contour in contours]


def iterate_points(contours: list[Contour]) -> Iterator[complex]:
    return chain.from_iterable(chain.from_iterable(contours))


def _append_line(x: float, y: float, contours: list[Contour]) -> None:
    contour = contours[-1]
    contour.append((contour[-1][-1], complex(x, y)))


def _append_quadratic(x1: float, y1: float, x: float, y: float, contours: list[Contour]) -> None:
    contour = contours[-1]
    contour.append((contour[-1][-1], complex(x1, y1), complex(x, y)))


def _append_cubic(x1: float, y1: float, x2: float, y2: float, x: float, y: float, contours: list[Contour]) -> None:
    contour = contours[-1]
    contour.append((contour[-1][-1], complex(x1, y1), complex(x2, y2), complex(x, y)))


_DRAW_FUNCTIONS = hb.DrawFuncs()
_DRAW_FUNCTIONS.set_move_to_func(lambda x, y, contours: contours.append([(complex(x, y),)]))
_DRAW_FUNCTIONS.set_line_to_func(_append_line)
_DRAW_FUNCTIONS.set_quadratic_to_func(_append_quadratic)
_DRAW_FUNCTIONS.set_cubic_to_func(_append_cubic)
