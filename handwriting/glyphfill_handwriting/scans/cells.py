"""Extraction of each cell's ink from a page."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from glyphfill_handwriting.scans.illumination import PIXELS_PER_MM, GreyImage, Mask
from glyphfill_handwriting.scans.pages import Page
from glyphfill_handwriting.scans.segmentation import CellInk, CellMasks, extract_ink, measure_degradation
from glyphfill_handwriting.sheets import layout
from glyphfill_handwriting.sheets.layout import Rectangle

# How far a cell's window extends into adjacent cells, to include overflowing strokes.
_WINDOW_MARGIN_MM = 3
# The maximum offset of printed content from its layout position, due to blur and residual curl.
_TOLERANCE_MM = 0.7
# Ink below this fraction of the page's median darkness is bleed-through or erased writing.
_BLEED_THROUGH_RATIO = 0.25


def read_cells(page: Page) -> dict[int, CellInk | None]:
    """Return the ink of each visible cell by cell index, or None for an empty cell."""
    characters = page.code.characters
    prompts = [layout.get_prompt_bounds(cell, character) for cell, character in enumerate(characters)]
    printed_areas = [area.add_margin(_TOLERANCE_MM) for area in (*layout.MARKER_BOUNDS, *prompts)]
    windows = {
        cell: _extract_window(page, cell, printed_areas)
        for cell in range(len(characters))
        if page.is_cell_visible(cell)
    }
    if not windows:
        return {}
    degradation = measure_degradation(list(windows.values())[:: 1 + len(windows) // 9])
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        cells = dict(
            zip(windows, pool.map(lambda cell: extract_ink(*windows[cell], degradation), windows), strict=True)
        )
    median_darkness = np.median([cell_ink.darkness for cell_ink in cells.values() if cell_ink] or [0])
    return {
        cell: cell_ink if cell_ink and cell_ink.darkness > _BLEED_THROUGH_RATIO * median_darkness else None
        for cell, cell_ink in cells.items()
    }


def _extract_window(page: Page, cell: int, printed_areas: list[Rectangle]) -> tuple[GreyImage, CellMasks]:
    window = layout.get_cell_bounds(cell).add_margin(_WINDOW_MARGIN_MM)
    image = page.transform.rectify_area(window, PIXELS_PER_MM)

    def build_mask(*areas: Rectangle) -> Mask:
        mask = np.zeros(image.shape, bool)
        bounds = np.array(areas)
        starts = bounds[:, :2] - [window.left, window.top]
        edges = np.rint(np.hstack([starts, starts + bounds[:, 2:]]) * PIXELS_PER_MM).astype(int).clip(0)
        for left, top, right, bottom in edges.tolist():
            mask[top:bottom, left:right] = True
        return mask

    box_mask = build_mask(layout.get_writing_box(cell).add_margin(-_TOLERANCE_MM))
    masks = CellMasks(
        box=box_mask,
        cell_area=build_mask(layout.get_cell_bounds(cell)),
        guides=build_mask(layout.get_writing_box(cell).add_margin(_TOLERANCE_MM)) & ~box_mask,
        printed=build_mask(*printed_areas),
    )
    return image, masks
