"""Benchmarks on a synthetic corpus: accuracy, speed, and training cost by writer count.

python -m benchmarks.corpora DIRECTORY stand-in FONTS    # then: accuracy, throughput, queries, growth 30 300
"""

import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from glyphfill.raster.canvas import compute_ink_boxes
from glyphfill_handwriting.corpus import open_file
from glyphfill_handwriting.corpus.resizing import resize_image
from glyphfill_handwriting.corpus.synthetic import create_synthetic_corpus
from glyphfill_handwriting.recognisers.model import METHODS, Recognisers

DEBIAN_FONT_DIRECTORY = Path("/usr/share/fonts/truetype")
DEBIAN_TRAINING_FONTS = ("lxgw-wenkai/LXGWWenKai-Regular.ttf", "cns11643/TW-Kai-98_1.ttf")
OTHER_TRAINING_FONT_PATTERNS = ("MaShanZheng*", "ZhiMangXing*", "ZCOOLKuaiLe*")
TEST_FONTS = ("arphic-gkai00mp/gkai00mp.ttf", "seto/setofont.ttf", "yozvox-yozfont/YOzRS_.ttf", "kiloji/kiloji.ttf")
CURSIVE_FONT_PATTERN = "long-cang*"
INDEXED_FILE_COUNT = 1000


def run_corpus_command(*arguments: object, cache_directory: Path | str) -> tuple[float, float, float]:
    """Run one `glyphfill corpus` command. Return its wall seconds, CPU seconds and peak resident megabytes."""
    command = [sys.executable, "-m", "glyphfill_cli", "corpus", *map(str, arguments)]
    start_time = time.perf_counter()
    with subprocess.Popen(
        command, env=os.environ | {"XDG_CACHE_HOME": str(cache_directory)}, stdout=subprocess.DEVNULL
    ) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise click.ClickException(f"{' '.join(command)} failed")
    return time.perf_counter() - start_time, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@click.group()
@click.argument("directory", type=click.Path(path_type=Path))
@click.pass_context
def main(context: click.Context, directory: Path) -> None:
    context.obj = directory


@main.command("stand-in")
@click.argument("font_directory", metavar="FONTS", type=click.Path(exists=True, path_type=Path))
@click.pass_obj
def create_synthetic_corpora(directory: Path, font_directory: Path) -> None:
    """Write the synthetic corpora. FONTS contains Ma Shan Zheng, Zhi Mang Xing, ZCOOL KuaiLe and Long Cang."""
    training_fonts = [DEBIAN_FONT_DIRECTORY / name for name in DEBIAN_TRAINING_FONTS]
    training_fonts += [next(font_directory.glob(pattern)) for pattern in OTHER_TRAINING_FONT_PATTERNS]
    create_synthetic_corpus(
        directory / "stand-in", training_fonts, [DEBIAN_FONT_DIRECTORY / name for name in TEST_FONTS], 30, 20
    )
    create_synthetic_corpus(directory / "cursive", [], [next(font_directory.glob(CURSIVE_FONT_PATTERN))], 0, 3, seed=1)


@main.command("accuracy")
@click.pass_obj
def measure_accuracy(directory: Path) -> None:
    """Train and evaluate the recognisers. Save them, the reports and the plot in DIRECTORY."""
    model_path = directory / "recognisers.npz"
    run_corpus_command("train", directory / "stand-in", "-o", model_path, cache_directory=directory)
    group_options = [f"--by={key}" for key in ("education", "age", "occupation", "writer")]
    plot_options = ["--plot", directory / "dimensions.png", "--curve", directory / "dimensions.txt"]
    for corpus, extra_options in (("stand-in", plot_options), ("cursive", [])):
        report_path = directory / f"{corpus}.txt"
        run_corpus_command(
            "report",
            directory / corpus,
            "--model",
            model_path,
            *group_options,
            *extra_options,
            "-o",
            report_path,
            cache_directory=directory,
        )
        click.echo("\n".join([corpus, *report_path.read_text().splitlines()[: 1 + len(METHODS)]]))


@main.command("throughput")
@click.pass_obj
def measure_throughput(directory: Path) -> None:
    """Measure classification throughput, including decoding. Run `accuracy` first."""
    recognisers = Recognisers.load_npz(directory / "recognisers.npz")
    files = [open_file(directory / "stand-in" / f"xx00{number}.hcl") for number in (1, 2)]
    for method in METHODS:
        start_time, cpu_start_time = time.perf_counter(), time.process_time()
        sample_count = sum(len(recognisers.recognise(file.handwriting().glyphs, method)) for file in files)
        rate, cpu_rate = (
            sample_count / (time.perf_counter() - start_time),
            sample_count / (time.process_time() - cpu_start_time),
        )
        click.echo(f"{method:10} {rate:8,.0f} samples/s {cpu_rate:8,.0f} per CPU second")


@main.command("queries")
@click.option("--format", "suffix", type=click.Choice(["hcl", "gnt"]), default="hcl")
@click.pass_obj
def measure_queries(directory: Path, suffix: str) -> None:
    """Time query commands, including start-up, on 1,000 files of 3,755 samples."""
    corpus = directory / f"thousand-{suffix}"
    if not corpus.exists():
        _populate_corpus(corpus, sorted((directory / "stand-in").glob("hh*.hcl")), suffix)
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = Path(temporary_directory)
        if suffix == "hcl":
            _evict_page_cache(corpus)
            _print_row("index, from disk", run_corpus_command("index", corpus, cache_directory=work_directory / "cold"))
        _print_row("index, files in memory", run_corpus_command("index", corpus, cache_directory=work_directory))
        run_corpus_command(
            "samples",
            corpus,
            "-w",
            "w0500",
            "-c",
            "永",
            "--images",
            work_directory / "images",
            cache_directory=work_directory,
        )
        for label, arguments in {
            "all writers": ["writers", corpus],
            "writers by traits": ["writers", corpus, "--gender", 1, "--age", "2-4", "--format", "json"],
            "one writer's characters": ["samples", corpus, "-w", "w0500", "--format", "csv"],
            "one character, all writers": ["samples", corpus, "-c", "永"],
            "the same as a contact sheet": ["samples", corpus, "-c", "永", "-o", work_directory / "sheet.png"],
            "who wrote this": ["who", corpus, work_directory / "images/w0500/U+6C38.png"],
        }.items():
            runs = [run_corpus_command(*arguments, cache_directory=work_directory) for _ in range(5)]
            _print_row(label, tuple(map(statistics.median, zip(*runs, strict=True))))


@main.command("growth")
@click.argument("writer_counts", metavar="COUNTS...", type=int, nargs=-1, required=True)
@click.pass_obj
def measure_training_growth(directory: Path, writer_counts: tuple[int, ...]) -> None:
    """Train with each writer count in COUNTS. Writers beyond the corpus's 30 are links to the same files."""
    template_paths = sorted((directory / "stand-in").resolve().glob("hh*.hcl"))
    for writer_count in writer_counts:
        with tempfile.TemporaryDirectory() as temporary_directory:
            for index in range(writer_count):
                Path(temporary_directory, f"hh{index:03}.hcl").symlink_to(template_paths[index % len(template_paths)])
            _print_row(
                f"{writer_count} writers",
                run_corpus_command(
                    "train",
                    temporary_directory,
                    "-o",
                    Path(temporary_directory, "recognisers.npz"),
                    cache_directory=temporary_directory,
                ),
            )


def _populate_corpus(corpus: Path, template_paths: list[Path], suffix: str) -> None:
    """Fill `corpus` with copies of .hcl files, or with hard links to .gnt files, whose copies would take 20 GB."""
    corpus.mkdir()
    for index in range(INDEXED_FILE_COUNT):
        path = corpus / f"w{index:04}.{suffix}"
        if suffix == "hcl":
            path.write_bytes(template_paths[index % len(template_paths)].read_bytes())
        elif index < len(template_paths):
            path.write_bytes(_to_gnt(template_paths[index]))
        else:
            path.hardlink_to(corpus / f"w{index % len(template_paths):04}.gnt")


def _to_gnt(path: Path) -> bytes:
    """Encode the .hcl file at `path` as .gnt, cropped and upscaled to about the size of CASIA's samples."""
    handwriting, records = open_file(path).handwriting(), []
    boxes = compute_ink_boxes(handwriting.glyphs).tolist()
    for character, glyph, (left, top, right, bottom) in zip(
        handwriting.characters, handwriting.glyphs, boxes, strict=True
    ):
        width, height = (right - left) * 3 // 2, (bottom - top) * 3 // 2
        header = struct.pack("<I2sHH", 10 + width * height, character.encode("gb2312"), width, height)
        records.append(header + np.invert(resize_image(glyph[top:bottom, left:right], width, height)).tobytes())
    return b"".join(records)


def _evict_page_cache(corpus: Path) -> None:
    """Drop the files from the operating system's cache."""
    for path in corpus.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _print_row(label: str, measurements: tuple[float, ...]) -> None:
    click.echo("{:30} {:8.3f} s {:8.3f} CPU s {:6,.0f} MB".format(label, *measurements))


if __name__ == "__main__":
    main()
