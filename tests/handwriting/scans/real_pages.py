"""Cell extraction for two real pages. They were printed by another tool, whose layout Glyphfill does not read."""

import cv2
import numpy as np
from PIL import Image, ImageOps

from glyphfill_handwriting.scans.illumination import PIXELS_PER_MM
from glyphfill_handwriting.scans.segmentation import CellMasks, PageDegradation, extract_ink
from tests.resources import require_shared_file

ROWS = (
    " 的一国在人了",
    "有中是年和大业",
    "不为发会工经上地市",
    "要个产这出行作生家",
    "以成到日民来我部对",
    "进多全建他公开们场",
    "展时理新方主企资实",
    "学报制政济用同于法",
    "高长现本月定化",
)
PITCH_MM = 18.3
WINDOW_MM = 21
# Four cell centres, as (column, row): (x, y) in the upright image scaled to a width of 952 pixels.
ANCHORS = {
    "flatbed": {(0, 0): (144, 100), (8, 2): (789, 262), (0, 12): (142, 1069), (8, 12): (788, 1070)},
    "phone": {(0, 0): (126, 128), (8, 2): (806, 276), (0, 12): (191, 1134), (8, 12): (836, 1085)},
}


def extract_cells(name):
    """Return each character's `CellInk`, or None if no ink was found."""
    photo = np.asarray(ImageOps.exif_transpose(Image.open(require_shared_file(f"scans/{name}.jpg"))).convert("L"))
    pitch, window_size = PITCH_MM * PIXELS_PER_MM, WINDOW_MM * PIXELS_PER_MM
    grid_points, photo_points = (
        np.float32(list(coordinates)) for coordinates in zip(*ANCHORS[name].items(), strict=True)
    )
    homography = cv2.getPerspectiveTransform(photo_points * photo.shape[1] / 952, grid_points * pitch + window_size / 2)
    page = cv2.warpPerspective(photo, homography, (int(9 * pitch + window_size),) * 2, flags=cv2.INTER_CUBIC)
    y, x = np.abs(np.mgrid[:window_size, :window_size] - window_size / 2) / PIXELS_PER_MM
    distance = np.maximum(x, y)
    # The phone's page has a marker at each intersection of the grid, and both have large ones beside the first rows.
    print_mask = (np.minimum(x, y) > 6.3) | (distance > 10)
    masks = CellMasks(
        box=distance < 5.5, cell_area=distance < PITCH_MM / 2, guides=abs(distance - 6.5) < 1, printed=print_mask
    )
    return {
        character: extract_ink(
            page[int(row * pitch) :, int(column * pitch) :][:window_size, :window_size], masks, PageDegradation()
        )
        for row, line in enumerate(ROWS)
        for column, character in enumerate(line)
        if character != " "
    }
