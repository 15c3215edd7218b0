"""Time and peak memory of each command that rejects an input over a limit.

    python -m benchmarks.limits

Every command runs with a limited data segment. The exit status is 1 if an error lacks the expected message.
"""

import io
import os
import plistlib
import resource
import struct
import subprocess
import tempfile
import zipfile
import zlib
from contextlib import chdir
from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from benchmarks.processes import GLYPHFILL_COMMAND, measure_command
from tests.resources import ROOT

MEMORY_LIMIT_BYTES = 1 << 30
SAMPLE_FONT = ROOT / "demo/sample.ttf"
COMPLETE_ARGUMENTS = ("complete", "-o", "out.ttf")
TRAIN_ARGUMENTS = ("train", "--style", "a", "--repository", "styles")


def write_sparse_file(name, prefix=b"", size=4 << 30):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(prefix)
    os.truncate(name, size)
    return name


def create_page_directory(name, file_count, suffix):
    Path(name).mkdir()
    for index in range(file_count):
        write_sparse_file(f"{name}/page{index}{suffix}", size=20_000)
    return name


def write_blank_image(name, size):
    Path(name).parent.mkdir(exist_ok=True)
    Image.new("1", (size, size)).save(name)
    return name


def write_blank_pdf(name, page_count):
    canvas = Canvas(name)
    for _ in range(page_count):
        canvas.showPage()
    canvas.save()
    return name


def write_character_list(name, code_points):
    Path(name).write_text("".join(map(chr, code_points)), "utf-8")
    return name


def write_woff_bomb(name):
    """Write a WOFF whose header states a small size, and whose only table decompresses to 2 GB."""
    compressor = zlib.compressobj(1)
    table = b"".join(compressor.compress(bytes(1 << 20)) for _ in range(2048)) + compressor.flush()
    header = struct.pack(">4s4sIHHI24x", b"wOFF", b"\0\1\0\0", 64 + len(table), 1, 0, 1000)
    Path(name).write_bytes(header + struct.pack(">4s4I", b"glyf", 64, len(table), 2 << 30, 0) + table)
    return name


def write_ufoz_bomb(name):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.ufo/metainfo.plist", plistlib.dumps({"formatVersion": 3}))
        with archive.open("a.ufo/fontinfo.plist", "w", force_zip64=True) as info:
            info.write(b"<plist><string>")
            for _ in range(3000):
                info.write(b" " * (1 << 20))
    return name


def write_svg_sample(directory, body):
    Path(directory).mkdir()
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{body}</svg>'
    Path(directory, "永.svg").write_text(svg)
    return directory


def write_font_slices(directory, slice_count, glyphs_per_slice, file_size=None):
    """Write slices of one font with disjoint characters. `file_size` pads each to a sparse file of that size."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    pen.lineTo((500, 800))
    pen.lineTo((900, 0))
    pen.closePath()
    glyph = pen.glyph()
    glyph_names = [".notdef", *(f"glyph{index}" for index in range(glyphs_per_slice))]
    for index in range(slice_count):
        builder, buffer = FontBuilder(1000), io.BytesIO()
        builder.setupGlyphOrder(glyph_names)
        builder.setupCharacterMap(dict(enumerate(glyph_names[1:], 0x20000 + index * glyphs_per_slice)))
        builder.setupGlyf(dict.fromkeys(glyph_names, glyph))
        builder.setupHorizontalMetrics(dict.fromkeys(glyph_names, (1000, 100)))
        builder.setupHorizontalHeader()
        builder.setupNameTable({"familyName": "Slices", "styleName": "Regular"})
        builder.setupOS2(fsType=0)
        builder.setupPost(keepGlyphNames=False)
        builder.save(buffer)
        content = buffer.getvalue()
        write_sparse_file(f"{directory}/slice{index}.ttf", content, file_size or len(content))
    return directory


def generate_slice_cases():
    yield (
        "10 slices of 400 MB",
        "slices are over 512 MB",
        [*COMPLETE_ARGUMENTS, write_font_slices("large-slices", 10, 100, 400 << 20)],
    )
    yield (
        "70 slices of 1,000 glyphs",
        "over the limit of 65,535",
        [*COMPLETE_ARGUMENTS, write_font_slices("many-slices", 70, 1000)],
    )


def generate_svg_cases():
    yield (
        "An SVG file of 4 GB",
        "4 MB",
        [*TRAIN_ARGUMENTS, Path(write_sparse_file("large-svg/永.svg", b"<svg>")).parent],
    )
    shape = '<path id="g0" d="M10 10H90V90z"/>'
    groups = "".join(f'<g id="g{level + 1}">' + f'<use href="#g{level}"/>' * 10 + "</g>" for level in range(9))
    blurs = '<feGaussianBlur stdDeviation="9"/>' * 1000
    cases = [
        ("An SVG file of 100,000 paths", "10,000 elements", shape * 100_000),
        ("An SVG file whose references expand to 10⁹ paths", "10,000 elements", shape + groups),
        ("An SVG file nested 100,000 levels deep", "64 levels", "<g>" * 100_000 + shape + "</g>" * 100_000),
        (
            "An SVG file of 1,000 filter operations",
            "32 filter",
            f'<filter id="f">{blurs}</filter><g filter="url(#f)">{shape}</g>',
        ),
    ]
    for index, (name, expected_message, body) in enumerate(cases):
        yield name, expected_message, [*TRAIN_ARGUMENTS, write_svg_sample(f"svg-{index}", body)]


def generate_cases():
    """Yield each case's description, expected message and command arguments."""
    yield "A font of 4 GB", "512 MB", [*COMPLETE_ARGUMENTS, write_sparse_file("large.ttf", b"\0\1\0\0")]
    yield "A WOFF that decompresses to 2 GB", "exceeds maximum", [*COMPLETE_ARGUMENTS, write_woff_bomb("bomb.woff")]
    yield "A UFOZ that decompresses to 3 GB", "1 GB", [*COMPLETE_ARGUMENTS, write_ufoz_bomb("bomb.ufoz")]
    yield from generate_slice_cases()
    yield (
        "A character list of 4 GB",
        "32 MB",
        [*COMPLETE_ARGUMENTS, SAMPLE_FONT, "--charset", write_sparse_file("large.txt")],
    )
    large_charset = write_character_list("supplementary.txt", range(0x20000, 0x110000))
    yield "A list of 983,040 characters", "65,535", [*COMPLETE_ARGUMENTS, SAMPLE_FONT, "--charset", large_charset]
    yield "A sheet of 983,040 characters", "14,280", ["sheet", "--charset", large_charset]
    yield "A directory of 70,001 files", "70,000", [*TRAIN_ARGUMENTS, create_page_directory("many", 70_001, ".dat")]
    yield (
        "A sample of 900 megapixels",
        "64 megapixels",
        [*TRAIN_ARGUMENTS, Path(write_blank_image("wide/永.png", 30_000)).parent],
    )
    yield from generate_svg_cases()
    yield "A photo of 900 megapixels", "150 megapixels", ["scan", write_blank_image("wide.png", 30_000)]
    yield "A PDF of 5,000 pages", "500", ["scan", write_blank_pdf("long.pdf", 5000)]
    yield "501 photos", "500", ["scan", create_page_directory("photos", 501, ".jpg")]
    yield "A corpus file of 65 GB", "64 GB", ["corpus", "index", write_sparse_file("large.gnt", size=65 << 30)]
    subprocess.run(
        [*GLYPHFILL_COMMAND, "corpus", "write", SAMPLE_FONT, "-o", "hh001.hcl"], check=True, capture_output=True
    )
    yield "An image of 900 megapixels for `who`", "megapixels", ["corpus", "who", "hh001.hcl", "wide.png"]
    yield "A code table of 4 GB", "1 MB", ["corpus", "writers", "hh001.hcl", "--codes", "large.txt"]
    yield "A token file of 4 GB", "1 MB", ["build", "--style", "a", "-o", "out.ttf", "--token-file", "large.txt"]
    yield "A PEM file of 4 GB", "16 MB", ["build", "--style", "a", "-o", "out.ttf", "--tls-ca", "large.txt"]
    write_sparse_file("large/a/1/style.json")
    yield "A `style.json` of 4 GB", "1 MB", ["corpus", "write", "--style", "a", "--repository", "large", "-o", "a.hcl"]


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))


def main() -> None:
    failure_count = 0
    print("| Input | Rejected in |\n|---|---|")
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        os.environ.update(XDG_CACHE_HOME=directory, XDG_DATA_HOME=directory)
        for name, expected_message, arguments in generate_cases():
            with Path("message").open("w") as log:
                seconds, megabytes = measure_command(
                    [*GLYPHFILL_COMMAND, *arguments], expected_status=1, stderr=log, preexec_fn=limit_memory
                )
            message = Path("message").read_text()
            is_rejected = expected_message in message and "Traceback" not in message
            failure_count += not is_rejected
            print(
                f"| {name} | {seconds:.2f} s, {megabytes:,.0f} MB |", "" if is_rejected else message[-300:], flush=True
            )
    if failure_count:
        raise SystemExit(f"{failure_count} inputs were not rejected with the expected message")


if __name__ == "__main__":
    main()
