"""Decodes the image file of one character."""

import io
import math
import warnings
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, TiffImagePlugin

from glyphfill.raster.deep_images import decode_deep_tiff, decode_with_opencv, quantize_channels
from glyphfill.raster.image_errors import MAX_PIXELS, PIXEL_LIMIT_REASON, UnusableImageError, check_pixel_count
from glyphfill.raster.jpeg import restore_end_marker
from glyphfill.raster.svg import render_svg

_SUFFIXES_BY_FORMAT = {
    "PNG": (".png",),
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "WEBP": (".webp",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "TIFF": (".tif", ".tiff"),
    "PPM": (".pbm", ".pgm", ".ppm", ".pnm"),
    "AVIF": (".avif",),
}
IMAGE_SUFFIXES = (".svg", *chain.from_iterable(_SUFFIXES_BY_FORMAT.values()))
# In pixels. Larger images are downscaled on loading.
_MAX_WORKING_SIDE = 2048
# A colour channel replaces the luma if its standard deviation is this many times higher, as for yellow on white.
_MIN_CHANNEL_GAIN = 2


def read_grey_image(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.uint8] | None]:
    """Return the luma and the alpha channel, or None without one. The EXIF orientation is applied."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = _convert_to_grey(_decode_image(path))
            image = image.reduce(math.ceil(max(image.size) / _MAX_WORKING_SIDE))
    except UnusableImageError:
        raise
    except Image.DecompressionBombError as error:
        raise UnusableImageError(PIXEL_LIMIT_REASON) from error
    except Exception as error:
        # Decoders raise arbitrary exception types on malformed data.
        raise UnusableImageError("not a readable image") from error
    pixels = np.asarray(image)
    return (pixels[..., 0], np.ascontiguousarray(pixels[..., 1])) if pixels.ndim == 3 else (pixels, None)


def _decode_image(path: Path) -> Image.Image:
    """Return the image with its EXIF orientation applied, and at most 8 bits per channel."""
    if path.suffix.lower() == ".svg":
        return Image.open(io.BytesIO(render_svg(path)))
    with path.open("rb") as file:
        is_tiff = file.read(4) in TiffImagePlugin.PREFIXES
    if is_tiff and (image := decode_deep_tiff(path)):
        return image
    with Image.open(restore_end_marker(path, MAX_PIXELS), formats=list(_SUFFIXES_BY_FORMAT)) as opened_image:
        check_pixel_count(opened_image.width * opened_image.height)
        if opened_image.format == "PNG" and opened_image.tile[0].args == "RGB;16B":
            return decode_with_opencv(path)
        opened_image.draft(None, (_MAX_WORKING_SIDE, _MAX_WORKING_SIDE))
        image = ImageOps.exif_transpose(opened_image)
    return quantize_channels(np.asarray(image)) if image.mode.startswith(("I", "F")) else image


def _convert_to_grey(image: Image.Image) -> Image.Image:
    """Convert `image` to mode L, or to LA if it has transparency."""
    has_alpha = image.has_transparency_data
    if Image.getmodebase(image.mode) == "L":
        return image.convert("LA" if has_alpha else "L")
    image = image.convert("RGBA" if has_alpha else "RGB")
    grey, alpha = image.convert("L"), image.getchannel("A") if has_alpha else None
    mask = np.asarray(alpha) if alpha else None
    deviations = cv2.meanStdDev(np.asarray(image), mask=mask)[1][:3]
    if deviations.max() > _MIN_CHANNEL_GAIN * cv2.meanStdDev(np.asarray(grey), mask=mask)[1].item():
        grey = image.getchannel(int(deviations.argmax()))
    return Image.merge("LA", (grey, alpha)) if alpha else grey
