"""Simulation of printing a sheet, writing on it and photographing it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pypdfium2
from PIL import Image

from glyphfill_handwriting.scans.illumination import PIXELS_PER_MM
from glyphfill_handwriting.sheets import layout

pillow_heif.register_heif_opener()

PRINTERS = ("grey", "thresholded", "heavy", "dithered")
# Each pen's transmittance of red, green and blue.
PEN_TRANSMITTANCES = {"black": (0.12, 0.12, 0.14), "blue": (0.2, 0.3, 0.7), "pencil": (0.55, 0.55, 0.57)}
_MARGIN_MM = 11
_EXIF_ORIENTATION = 0x0112
_TRANSPOSE_BY_ORIENTATION = {
    1: None,
    3: Image.Transpose.ROTATE_180,
    6: Image.Transpose.ROTATE_90,
    8: Image.Transpose.ROTATE_270,
}


@dataclass(frozen=True)
class CaptureConditions:
    """The parameters of `simulate_photo`. The defaults model a flatbed scanner."""

    long_side_pixels: int = 2000
    roll_degrees: float = 0
    tilt_degrees: float = 0
    curl_mm: float = 0
    print_scale: float = 1
    shadow_strength: float = 0
    colour_cast: tuple[float, float, float] = (1, 1, 1)
    blur_sigma_pixels: float = 0.5
    noise_sigma: float = 1

    @classmethod
    def create_random(cls, rng, long_side_pixels):
        return cls(
            long_side_pixels=long_side_pixels,
            roll_degrees=rng.uniform(0, 360) if rng.random() < 0.4 else 90 * rng.integers(4) + rng.normal(0, 5),
            tilt_degrees=rng.uniform(0, 30),
            curl_mm=rng.uniform(0, 20),
            print_scale=rng.choice([1, 0.9]),
            shadow_strength=rng.uniform(0, 0.6),
            colour_cast=tuple(rng.uniform(0.7, 1, 3)),
            blur_sigma_pixels=rng.uniform(0.4, 1),
            noise_sigma=rng.uniform(1, 5),
        )


def render_page(pdf: Path, page_index=0, printer="grey"):
    """Render the printed area and a margin as RGB reflectance, from 0 to 255."""
    with pypdfium2.PdfDocument(pdf) as document:
        sheet = np.array(
            document[page_index].render(scale=PIXELS_PER_MM * 25.4 / 72, grayscale=True).to_pil().convert("L")
        )
    size = [round((side + 2 * _MARGIN_MM) * PIXELS_PER_MM) for side in (layout.WIDTH_MM, layout.HEIGHT_MM)]
    sheet = cv2.getRectSubPix(sheet, size, ((sheet.shape[1] - 1) / 2, (sheet.shape[0] - 1) / 2))
    if printer == "dithered":
        sheet = np.asarray(Image.fromarray(sheet).convert("1").convert("L"))
    elif printer != "grey":
        sheet = np.uint8(255) * (sheet > (250 if printer == "heavy" else 128))
    return np.repeat(cv2.convertScaleAbs(sheet, alpha=0.92, beta=20)[..., None], 3, 2)


def to_pixels(x_mm, y_mm):
    return round((x_mm + _MARGIN_MM) * PIXELS_PER_MM), round((y_mm + _MARGIN_MM) * PIXELS_PER_MM)


def draw_ink(page, cell_index, ink, pen, rng):
    x, y = np.subtract(to_pixels(*layout.get_writing_box(cell_index).centre), len(ink) // 2)
    pressure = cv2.resize(rng.uniform(0.75, 1, (12, 12)), ink.shape, interpolation=cv2.INTER_LINEAR)
    if pen == "pencil":
        pressure *= cv2.resize(rng.uniform(0.55, 1.2, (len(ink) // 2,) * 2), ink.shape) * rng.uniform(0.7, 1.1)
    patch = page[y : y + len(ink), x : x + len(ink)]
    patch[:] = patch * (1 - (ink * pressure)[..., None] * (1 - np.array(PEN_TRANSMITTANCES[pen])))


def draw_occlusion(page, area):
    cv2.circle(page, to_pixels(*area.centre), round(0.6 * area.width * PIXELS_PER_MM), (205, 150, 125), -1)


def simulate_photo(page, conditions: CaptureConditions, rng):
    """Return a 3:4 RGB image whose longer side is `conditions.long_side_pixels`."""
    is_sideways = abs(np.sin(np.radians(conditions.roll_degrees))) > 0.7
    size = (conditions.long_side_pixels * 3 // 4, conditions.long_side_pixels)[:: -1 if is_sideways else 1]
    page_points = _project_to_page(page.shape, size, conditions, rng)
    # Low-pass filter to the sensor's pixel size, to avoid aliasing.
    pixel_size = np.linalg.norm(page_points[size[1] // 2, size[0] // 2] - page_points[size[1] // 2, size[0] // 2 + 1])
    page = cv2.GaussianBlur(page, (0, 0), 0.4 * pixel_size)
    photo = cv2.remap(page, page_points, None, cv2.INTER_LINEAR, borderValue=rng.uniform(30, 220, 3).tolist())
    photo = cv2.GaussianBlur(photo, (0, 0), conditions.blur_sigma_pixels)
    photo = cv2.multiply(photo, _create_illumination(size, conditions, rng), scale=1 / 255)
    noise = conditions.noise_sigma * rng.standard_normal((size[1], size[0]), np.float32)
    return Image.fromarray(cv2.add(photo, cv2.merge([noise] * 3), dtype=cv2.CV_8U))


def save_photo(photo, path: Path, orientation=1):
    """Save `photo` rotated, with the EXIF `orientation` that corrects it, as phones do."""
    exif = Image.Exif()
    exif[_EXIF_ORIENTATION] = orientation
    stored_image = photo if orientation == 1 else photo.transpose(_TRANSPOSE_BY_ORIENTATION[orientation])
    options = {".png": {"compress_level": 1}, ".heic": {"quality": 60, "enc_params": {"preset": "ultrafast"}}}
    stored_image.save(
        path, exif=exif.tobytes(), **options.get(path.suffix, {} if path.suffix == ".tif" else {"quality": 80})
    )
    return path


def _project_to_page(shape, size, conditions, rng):
    """Return each pixel's page coordinates, by ray casting from a pinhole 350 mm above the curled page."""
    half_size = np.array(shape[1::-1]) / PIXELS_PER_MM / 2
    tilt_azimuth, curl_azimuth = rng.uniform(0, 2 * np.pi, 2)
    axis = np.array([np.cos(tilt_azimuth), np.sin(tilt_azimuth), 0])
    tilt, roll = np.radians(conditions.tilt_degrees) * axis, np.radians([0, 0, conditions.roll_degrees])
    rotation = cv2.Rodrigues(tilt)[0] @ cv2.Rodrigues(roll)[0]
    camera = rotation @ [0, 0, -350]

    def compute_height(points):
        position = (points @ [np.cos(curl_azimuth), np.sin(curl_azimuth)] / half_size[1]).clip(-1.3, 1.3)
        return -conditions.curl_mm * (0.7 * position**2 + 0.15 * np.sin(4 * position + tilt_azimuth))

    corners = half_size * [[-1, -1], [1, -1], [1, 1], [-1, 1]]
    projected_corners = (np.column_stack([corners, compute_height(corners)]) - camera) @ rotation
    projected_corners = projected_corners[:, :2] / projected_corners[:, 2:]
    focal_length = (
        (np.array(size) / np.ptp(projected_corners, axis=0)).min() * rng.uniform(0.9, 1) * conditions.print_scale
    )
    knot_count = 100
    x, y = ((np.arange(knot_count) + 0.5) / knot_count * side - side / 2 for side in size)
    image_points = (
        np.stack(np.meshgrid(x, y), -1) / focal_length + (projected_corners.min(0) + projected_corners.max(0)) / 2
    )
    rays = np.dstack([image_points, np.ones((knot_count, knot_count))]) @ rotation.T
    points = np.zeros((knot_count, knot_count, 2))
    for _ in range(12):
        points = camera[:2] + rays[..., :2] * ((compute_height(points) - camera[2]) / rays[..., 2])[..., None]
    return cv2.resize(np.float32((points + half_size) * PIXELS_PER_MM), size)


def _create_illumination(size, conditions, rng):
    """Return uneven, tinted illumination with one convex shadow of random edge softness."""
    ambient = cv2.resize(rng.uniform(0.95 - conditions.shadow_strength / 2, 0.95, (3, 3)), (400, 400))
    shadow_mask = np.zeros((400, 400))
    cv2.fillConvexPoly(shadow_mask, cv2.convexHull(rng.integers(-100, 500, (4, 2), np.int32)), 1)
    illumination = ambient * (
        1 - conditions.shadow_strength * cv2.GaussianBlur(shadow_mask, (0, 0), rng.uniform(0.7, 8))
    )
    return cv2.resize(np.uint8(255 * illumination[..., None] * conditions.colour_cast), size)
