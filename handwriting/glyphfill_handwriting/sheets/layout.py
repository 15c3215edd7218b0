"""The page layout, in millimetres from the top left of the printed area.

Printed sheets must stay readable by later releases, so these values are frozen. A new layout needs a new version of the
page code.
"""

from typing import NamedTuple

import cv2
import numpy as np

from glyphfill.charsets import is_hanzi
from glyphfill.raster.canvas import Ink


class Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def create_square(cls, centre_x: float, centre_y: float, side: float) -> Rectangle:
        return cls(centre_x - side / 2, centre_y - side / 2, side, side)

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def corners(self) -> list[tuple[float, float]]:
        """Clockwise from the top left."""
        right, bottom = self.left + self.width, self.top + self.height
        return [(self.left, self.top), (right, self.top), (right, bottom), (self.left, bottom)]

    def add_margin(self, margin: float) -> Rectangle:
        return Rectangle(self.left - margin, self.top - margin, self.width + 2 * margin, self.height + 2 * margin)


# The printed area fits both A4 and Letter, so scanning does not depend on the paper size.
WIDTH_MM, HEIGHT_MM = 188.0, 254.0
COLUMN_COUNT, ROW_COUNT = 8, 7
CELLS_PER_PAGE = COLUMN_COUNT * ROW_COUNT
_GRID_LEFT, _GRID_TOP = 2.0, 36.0
_PITCH_X, _PITCH_Y = 23.0, 26.0
_BOX_SIDE = 16.0
_PROMPT_SIDE = 4.8

# The QR code is printed twice, far apart, so that one occlusion or glare spot cannot hide both.
CODE_BOUNDS = (Rectangle(138, 0, 30, 30), Rectangle(20, 224, 30, 30))


def get_cell_bounds(cell_index: int) -> Rectangle:
    """Return the area nearer to this cell than to any other. `cell_index` is in row-major order."""
    row, column = divmod(cell_index, COLUMN_COUNT)
    return Rectangle(_GRID_LEFT + column * _PITCH_X, _GRID_TOP + row * _PITCH_Y, _PITCH_X, _PITCH_Y)


def get_writing_box(cell_index: int) -> Rectangle:
    """Return the dotted square that the user writes in."""
    return Rectangle.create_square(*get_cell_bounds(cell_index).centre, _BOX_SIDE)


def get_prompt_bounds(cell_index: int, character: str) -> Rectangle:
    """Return the bounds of the prompt. A non-hanzi prompt has extra width for a hint, since many look alike."""
    left, top, _, _ = get_writing_box(cell_index)
    return Rectangle(left, top - 1.8 - _PROMPT_SIDE, _PROMPT_SIDE if is_hanzi(character) else _BOX_SIDE, _PROMPT_SIDE)


MARKER_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
# Indexed by ArUco id. Large markers locate the page. Small ones, at alternate grid intersections, measure its curl.
MARKER_BOUNDS = (
    *(Rectangle(left, top, 15, 15) for top in (0, HEIGHT_MM - 15) for left in (0, WIDTH_MM - 15)),
    *(
        Rectangle.create_square(_GRID_LEFT + column * _PITCH_X, _GRID_TOP + row * _PITCH_Y, 4.2)
        for row in range(ROW_COUNT + 1)
        for column in range(row % 2, COLUMN_COUNT + 1, 2)
    ),
)


def render_marker_modules(marker: int) -> Ink:
    return np.asarray(MARKER_DICTIONARY.generateImageMarker(marker, 6)) == 0


def get_adjacent_markers(cell_index: int) -> list[int]:
    """Return the ids of the two markers at opposite corners of the cell's bounds."""
    corners = get_cell_bounds(cell_index).corners
    return [
        index for index, marker in enumerate(MARKER_BOUNDS) if tuple(round(mm, 3) for mm in marker.centre) in corners
    ]
