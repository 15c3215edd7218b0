"""Resizing and contrast normalisation of character images. Uses Pillow, which imports faster than OpenCV."""

import numpy as np

from glyphfill.raster.canvas import Coverage


def resize_image(image: Coverage, width: int, height: int) -> Coverage:
    if image.shape == (height, width):
        return image
    from PIL import Image  # imported lazily, so that text-only queries start faster

    is_downscaling = width < image.shape[1]
    filter_ = Image.Resampling.BOX if is_downscaling else Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(image).resize((width, height), filter_))


def centre_image(image: Coverage, side: int, scale: float) -> Coverage:
    """Centre `image` in a blank square of `side` pixels, scaled by `scale`, or by less if it would not fit."""
    scale = min(scale, side / max(image.shape))
    height, width = (max(1, round(length * scale)) for length in image.shape)
    square = np.zeros((side, side), np.uint8)
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = resize_image(image, width, height)
    return square


def normalise_contrast(image: Coverage) -> Coverage:
    """Scale `image` so that the mean of its pixels above half the maximum is 255, which is robust to one blot."""
    ink_values = image[image > image.max() // 2]
    if not ink_values.size:
        return image
    return np.minimum(image * np.float32(255 / ink_values.mean()) + 0.5, 255).astype(np.uint8)
