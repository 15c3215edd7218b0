"""The error and the size limit that the image decoders share."""

MAX_PIXELS = 64_000_000
PIXEL_LIMIT_REASON = f"over {MAX_PIXELS // 10**6} megapixels, the limit for one character"


class UnusableImageError(Exception):
    """An image file must be skipped. The message is the reason that is reported to the user."""


def check_pixel_count(pixel_count: int) -> None:
    if pixel_count > MAX_PIXELS:
        raise UnusableImageError(PIXEL_LIMIT_REASON)
