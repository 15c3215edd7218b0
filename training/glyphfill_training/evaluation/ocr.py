"""Recognises glyphs with an independent OCR model, PP-OCRv6."""

import importlib.util
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from glyphfill.raster.canvas import Ink

_INPUT_SIZE = 48


def check_ocr_matches(glyphs: Ink, characters: str) -> NDArray[np.bool_]:
    """Return whether each of `glyphs` is recognised as its character. The candidates are all hanzi and `characters`."""
    session, labels = load_ocr_model()
    allowed_indices = np.flatnonzero(
        [len(label) == 1 and ("\u3400" <= label <= "\u9fff" or label in characters) for label in labels]
    )

    def recognise_glyph(glyph: Ink) -> str:
        image = Image.fromarray(np.uint8(255) * ~glyph).resize((_INPUT_SIZE, _INPUT_SIZE), Image.Resampling.BILINEAR)
        pixels = np.tile(np.asarray(image, np.float32) / 127.5 - 1, (1, 3, 1, 1))
        timestep_scores = session.run(None, {session.get_inputs()[0].name: pixels})[0][0]
        return labels[allowed_indices[timestep_scores[:, allowed_indices].max(0).argmax()]]

    return np.array([recognise_glyph(glyph) == character for glyph, character in zip(glyphs, characters, strict=True)])


@cache
def load_ocr_model() -> tuple[onnxruntime.InferenceSession, list[str]]:
    # Only the model file is needed, so the package is located without importing it.
    package = importlib.util.find_spec("rapidocr")
    if package is None or package.origin is None:
        raise ModuleNotFoundError(name="rapidocr")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        Path(package.origin).with_name("models") / "PP-OCRv6_rec_small.onnx", options
    )
    return session, ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
