"""Decoding images with over 8 bits per channel. Pillow reads few of them, and keeps only a colour's high byte."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from glyphfill.raster.image_errors import check_pixel_count

_MAX_CHANNEL_COUNT = 4


def decode_deep_tiff(path: Path) -> Image.Image | None:
    """Return the first page as an 8-bit image, with its orientation applied. None if it has at most 8 bits."""
    # Imported here because it would slow the start of every command, and few read a TIFF.
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        if np.max(page.bitspersample) <= 8:
            return None
        check_pixel_count(page.size // min(page.samplesperpixel, _MAX_CHANNEL_COUNT))
        # OpenCV has the codecs, such as LZW and packed 12-bit samples, but misreads these three layouts.
        if page.axes == "SYX" or page.samplesperpixel == 2 or page.dtype == np.float16:
            pixels = page.asarray()
            image = quantize_channels(np.moveaxis(pixels, 0, 2) if page.axes == "SYX" else pixels)
            image.getexif()[ExifTags.Base.Orientation] = page.tags.valueof("Orientation", 1)
            return ImageOps.exif_transpose(image)
    return decode_with_opencv(path)


def decode_with_opencv(path: Path) -> Image.Image:
    """Decode a TIFF or PNG file of any bit depth to an 8-bit image."""
    # OpenCV writes a line to stderr for each TIFF tag that it does not know.
    log_level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        pixels = np.atleast_3d(np.asarray(cv2.imdecode(np.memmap(path, mode="r"), cv2.IMREAD_UNCHANGED)))
    finally:
        cv2.utils.logging.setLogLevel(log_level)
    return quantize_channels(np.dstack([pixels[..., 2::-1], pixels[..., 3:]]))


def quantize_channels(pixels: NDArray[np.number]) -> Image.Image:
    """Convert grey or RGB `pixels` of any numeric type, with or without alpha, to an 8-bit image."""
    channels = np.atleast_3d(pixels)
    colour, alpha = np.split(channels, [3 if channels.shape[2] >= 3 else 1], axis=2)
    # Where most pixels are NaN, they are the background.
    if not alpha.size and (is_missing := np.isnan(colour[..., :1])).mean() > 0.5:
        alpha = (~is_missing).view(np.uint8)
    quantized = np.dstack([_quantize_values(part) for part in (colour, alpha) if part.size])
    return Image.fromarray(quantized[..., 0] if quantized.shape[2] == 1 else quantized)


def _quantize_values(values: NDArray[np.number]) -> NDArray[np.uint8]:
    """Scale by the content, since a file does not state its range: 16 bits may hold 12, and floats 0-1 or 0-255."""
    scaled = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    # Hot pixels must not set the range. They are fewer than the pixels of the thinnest stroke.
    outlier_count = math.isqrt(scaled.size) // 16
    indices = [outlier_count, scaled.size - 1 - outlier_count]
    low, high = np.partition(scaled, indices, axis=None)[indices].tolist()
    scaled -= min(low, 0)
    scaled *= 255 / (high - min(low, 0) or 1)
    return np.asarray(scaled.clip(0, 255, out=scaled).round(out=scaled), np.uint8)
