"""Photo, scan and PDF files as grey pixels. No metadata but the capture time is read.

Recognising a photo and reading an image need none of the handwriting extra's libraries.
"""

import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from glyphfill.errors import InputError
from glyphfill.files import read_prefix
from glyphfill.raster.jpeg import restore_end_marker

if TYPE_CHECKING:
    from glyphfill_handwriting.scans.illumination import GreyImage

MAX_PIXELS = 150_000_000
MAX_PAGES = 500
# An image at least twice this long is downscaled. A page that fills it keeps all the detail that is used.
_TARGET_SIDE = 3000
# Pillow identifies these but has no decoder for them. For EPS it would run Ghostscript.
_EXCLUDED_FORMATS = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
# These count as photos without the handwriting extra too, so that its absence is reported.
_EXTRA_SUFFIXES = (".pdf", ".heic", ".heif")
_DECODER_ERRORS = (OSError, ValueError, TypeError, LookupError, EOFError, SyntaxError, RuntimeError)


def is_photo(path: Path) -> bool:
    """Whether `path` has the content of an image or PDF, or the suffix of one: then it is a damaged photo."""
    if not path.is_file():
        return False
    suffix = path.suffix.lower()
    if suffix in _EXTRA_SUFFIXES or Image.registered_extensions().get(suffix) in _list_formats():
        return True
    try:
        with _open_image(path):
            return True
    except Image.DecompressionBombError:
        return True
    except _DECODER_ERRORS:
        with suppress(OSError):
            return _is_pdf(path)
        return False


def read_images(path: Path) -> Generator[tuple[str, GreyImage]]:
    """Yield a name for messages and the pixels of each image or page in `path`. Orientation is not corrected."""
    try:
        yield from _render_pdf_pages(path) if _is_pdf(path) else _read_frames(path)
    except UnidentifiedImageError as error:
        raise InputError("it is not a JPEG, PNG, HEIC, PDF or other supported image file") from error
    except Image.DecompressionBombError as error:
        raise _create_size_error() from error
    except _DECODER_ERRORS as error:
        detail = " ".join(str(error).split()).rstrip(".")
        raise InputError(getattr(error, "strerror", None) or f"it is damaged or encrypted ({detail})") from error


def read_timestamp(path: Path) -> float:
    """Return the EXIF capture time of `path`, or else its modification time, as a POSIX timestamp."""
    with suppress(*_DECODER_ERRORS, OverflowError), _open_image(path) as image:
        # `getexif` would decode a whole PNG.
        exif = Image.Exif()
        exif.load(image.info["exif"])
        capture_time = exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
        return datetime.strptime(capture_time, "%Y:%m:%d %H:%M:%S").timestamp()
    return path.stat().st_mtime


@cache
def _list_formats() -> list[str]:
    with suppress(ModuleNotFoundError):
        import pillow_heif

        pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.init()
    # Formats without a signature, such as TGA, could claim a file of another format, so they come last.
    return sorted(Image.OPEN.keys() - _EXCLUDED_FORMATS, key=lambda name: (Image.OPEN[name][1] is None, name))


@contextmanager
def _open_image(file: Path | IO[bytes]) -> Iterator[Image.Image]:
    # Pillow warns of damaged metadata, which is optional, and of sizes that are within the limit here.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        with Image.open(file, formats=_list_formats()) as image:
            yield image


def _is_pdf(path: Path) -> bool:
    return b"%PDF-" in read_prefix(path, 1024)


def _render_pdf_pages(path: Path) -> Iterator[tuple[str, GreyImage]]:
    import pypdfium2

    with pypdfium2.PdfDocument(path) as document:
        for index, name in enumerate(_build_page_names(path, len(document))):
            page = document[index]
            bitmap = page.render(scale=1.2 * _TARGET_SIDE / max(page.get_size()), grayscale=True)
            grey = np.array(bitmap.to_pil().convert("L"))
            page.close()
            yield name, grey


def _read_frames(path: Path) -> Iterator[tuple[str, GreyImage]]:
    with _open_image(restore_end_marker(path, MAX_PIXELS)) as image:
        # The further frames of the other formats are previews, depth maps and animations.
        for index, name in enumerate(
            _build_page_names(path, getattr(image, "n_frames", 1) if image.format == "TIFF" else 1)
        ):
            if index:
                image.seek(index)
            yield name, _to_grey(image)


def _build_page_names(path: Path, page_count: int) -> list[str]:
    if page_count > MAX_PAGES:
        raise InputError(f"it has {page_count:,} pages, and the limit is {MAX_PAGES}. Split it")
    return [str(path)] if page_count == 1 else [f"{path}, page {page}" for page in range(1, page_count + 1)]


def _to_grey(image: Image.Image) -> GreyImage:
    if image.width * image.height > MAX_PIXELS:
        raise _create_size_error()
    reduction = max(1, max(image.size) // _TARGET_SIDE)
    image.draft("L", (max(1, image.width // reduction), max(1, image.height // reduction)))
    if image.mode.startswith(("I", "F")):
        grey = Image.fromarray(_scale_to_8_bits(np.asarray(image)))
    elif image.mode == "LAB":
        grey = image.getchannel("L")
    elif image.has_transparency_data:
        # Drawing apps leave the background transparent.
        grey, drawing = Image.new("L", image.size, 255), image.convert("RGBA").convert("LA")
        grey.paste(drawing, mask=drawing)
    else:
        grey = image.convert("L")
    return np.asarray(grey.reduce(max(1, max(grey.size) // _TARGET_SIDE)))


def _scale_to_8_bits(pixels: NDArray) -> GreyImage:
    """A file does not state its range (16 bits may hold 12), so full scale is the power of two above the maximum."""
    pixels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0).clip(0)
    return np.ldexp(pixels, 8 - np.frexp(pixels.max())[1]).astype(np.uint8)


def _create_size_error() -> InputError:
    return InputError(f"it has over {MAX_PIXELS // 10**6} megapixels, the limit. Downscale it: 300 dpi is enough")
