"""The files and tensors of a style's graphs. All tensors are uint8, with the batch dimension first."""

from glyphfill.raster.canvas import CANVAS_SIZE

# Both have the same inputs and outputs. Format 1 has only the first, which then runs on GPUs too.
MODEL_FILE, GPU_MODEL_FILE = "model.onnx", "model.gpu.onnx"

SOURCE_INPUT, RIGID_INPUT = "source", "rigid"
COVERAGE_OUTPUT, AGREEMENT_OUTPUT = "coverage", "agreement"

# `rigid` is 1 for a glyph that takes the style's proportions but not its layout.
INPUT_SHAPES = {SOURCE_INPUT: (CANVAS_SIZE, CANVAS_SIZE), RIGID_INPUT: (1,)}
# `agreement` is 255 if the generated glyph has every stroke of the warped source and no other.
OUTPUT_SHAPES = {COVERAGE_OUTPUT: (CANVAS_SIZE, CANVAS_SIZE), AGREEMENT_OUTPUT: (1,)}
