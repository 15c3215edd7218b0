"""Rasterizing an SVG file without access to any other resource."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import resvg_py

from glyphfill.raster.image_errors import UnusableImageError

MAX_SVG_BYTES = 4 << 20
MAX_SVG_ELEMENTS = 10_000
# resvg recurses once per level, and a stack overflow there aborts the process.
MAX_SVG_DEPTH = 64
# Each application of a filter takes as long as hundreds of paths.
MAX_SVG_FILTERS = 32
# Pixels along the longer side.
_RENDER_SIZE = 1024
_CSS_DPI = 96
_SVG_NAMESPACE = "http://www.w3.org/2000/svg"
# resvg opens a file only for these elements.
_IMAGE_TAGS = ("image", "feImage")
# The target of `href="#id"` or of `url(#id)`.
_REFERENCE = re.compile(r"""url\(\s*['"]?#([^'")\s]+)|^\s*#(\S+)""")
_DISPLAY_NONE_PATTERN = re.compile(r"display\s*:\s*none")


def render_svg(path: Path) -> bytes:
    """Render the SVG file at `path` to a PNG with a transparent background."""
    with path.open("rb") as file:
        content = file.read(MAX_SVG_BYTES + 1)
    if len(content) > MAX_SVG_BYTES:
        raise UnusableImageError(f"over {MAX_SVG_BYTES >> 20} MB, the limit for an SVG file")
    # ElementTree resolves no external entity, and bounds the expansion of internal ones.
    root = ElementTree.fromstring(content)
    _check_complexity(root)
    for element in _iterate_displayed_elements(root):
        if _get_local_name(element) in _IMAGE_TAGS:
            raise UnusableImageError("an SVG file with a linked or embedded image, where only paths are read")
        if _get_local_name(element) == "text" and "".join(element.itertext()).strip():
            raise UnusableImageError("an SVG file with text that is not converted to paths")
    for element in list(root.iter()):
        # A style sheet or a `use` element could still display a hidden image.
        if _get_local_name(element) in _IMAGE_TAGS:
            element.clear()
    if root.tag == "svg":
        root.set("xmlns", _SVG_NAMESPACE)
    if view_box := root.get("viewBox"):
        # resvg rounds the document's size to whole pixels before scaling, which would crop a small one.
        width, height = map(float, view_box.replace(",", " ").split()[2:])
        scale = _RENDER_SIZE / max(width, height)
        root.attrib.update(width=str(math.ceil(width * scale)), height=str(math.ceil(height * scale)))
    return resvg_py.svg_to_bytes(
        ElementTree.tostring(root, encoding="unicode"),
        width=_RENDER_SIZE,
        height=_RENDER_SIZE,
        dpi=_CSS_DPI,
        skip_system_fonts=True,
    )


def _check_complexity(root: ElementTree.Element) -> None:
    """Apply the limits to the tree as it is rendered, in which each reference is a copy of its target."""
    elements_by_id = {element.get("id"): element for element in root.iter()}
    pending, element_count, filter_count = [(root, 1)], 1, 0
    while pending:
        element, depth = pending.pop()
        values = (value for name, value in element.items() if name.endswith("href") or "url(" in value)
        target_ids = [match[1] or match[2] for value in values for match in _REFERENCE.finditer(value)]
        children = [*element, *(elements_by_id[target] for target in target_ids if target in elements_by_id)]
        element_count += len(children)
        filter_count += len(element) if _get_local_name(element) == "filter" else 0
        if filter_count > MAX_SVG_FILTERS:
            raise UnusableImageError(f"over {MAX_SVG_FILTERS} filter operations, the limit for an SVG file")
        if element_count > MAX_SVG_ELEMENTS:
            raise UnusableImageError(f"over {MAX_SVG_ELEMENTS:,} elements, the limit for an SVG file")
        if depth > MAX_SVG_DEPTH:
            raise UnusableImageError(f"nested over {MAX_SVG_DEPTH} levels deep, the limit for an SVG file")
        pending += [(child, depth + 1) for child in children]


def _iterate_displayed_elements(element: ElementTree.Element) -> Iterator[ElementTree.Element]:
    if element.get("display") != "none" and not _DISPLAY_NONE_PATTERN.search(element.get("style", "")):
        yield element
        for child in element:
            yield from _iterate_displayed_elements(child)


def _get_local_name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
