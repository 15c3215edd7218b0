"""Accuracy and speed of tracing real fonts from their 128 px rasters.

    python -m benchmarks.tracing [--glyphs N] [FONT...]

The default is every font of `DEBIAN_FONTS` that is installed.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from glyphfill.charsets import get_gb2312
from glyphfill.tracing import measure_squareness, trace_all
from glyphfill.tracing.rendering import render_outline
from tests.core.tracing.metrics import compute_iou, is_overlap_free, load_reference_glyphs

DEBIAN_FONTS = (
    "opentype/noto/NotoSerifCJK-Regular.ttc",
    "opentype/noto/NotoSerifCJK-ExtraLight.ttc",
    "truetype/arphic-gbsn00lp/gbsn00lp.ttf",
    "opentype/noto/NotoSansCJK-Regular.ttc",
    "opentype/noto/NotoSansCJK-Black.ttc",
    "truetype/wqy/wqy-microhei.ttc",
    "truetype/motoya-l-maruberi/MTLmr3m.ttf",
    "truetype/smiley-sans/SmileySans-Oblique.ttf",
    "truetype/arphic-gkai00mp/gkai00mp.ttf",
    "truetype/lxgw-wenkai/LXGWWenKai-Regular.ttf",
    "truetype/kouzan-mouhitsu/kouzan-mouhitsu-gyosho.ttf",
    "truetype/seto/setofont.ttf",
)


def measure_font(path: Path, characters: str) -> str:
    reference = load_reference_glyphs(path, characters)
    squareness = measure_squareness(reference.coverage)
    start_time = time.process_time()
    outlines = list(trace_all(((glyph, reference.placement) for glyph in reference.coverage), squareness))
    ms_per_glyph = (time.process_time() - start_time) / len(outlines) * 1000
    ious = [
        compute_iou(render_outline(outline, reference.placement, 512), high_resolution)
        for outline, high_resolution in zip(outlines, reference.high_resolution, strict=True)
    ]
    point_ratio = sum(len(outline.points) for outline in outlines) / reference.point_count
    invalid_count = sum(not is_overlap_free(outline) for outline in outlines)
    return (
        f"| {path.stem} | {len(outlines)} | {squareness:.2f} | {np.mean(ious):.3f} | {min(ious):.3f} "
        f"| {point_ratio:.2f} | {invalid_count} | {ms_per_glyph:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", nargs="*", type=Path)
    parser.add_argument("--glyphs", type=int, default=200, help="Glyph count, sampled evenly from GB 2312.")
    arguments = parser.parse_args()
    installed_fonts = [path for name in DEBIAN_FONTS if (path := Path("/usr/share/fonts", name)).exists()]
    characters = get_gb2312()[:: len(get_gb2312()) // arguments.glyphs][: arguments.glyphs]
    print("| Font | Glyphs | Squareness | Mean IoU | Worst IoU | Points | Faulty | ms |\n|---|" + "--:|" * 7)
    for path in arguments.fonts or installed_fonts:
        print(measure_font(path, characters), flush=True)


if __name__ == "__main__":
    main()
