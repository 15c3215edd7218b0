"""Styles with exactly predictable output: each shifts its source glyph to the right."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from glyphfill.inference.tensor_spec import (
    AGREEMENT_OUTPUT,
    COVERAGE_OUTPUT,
    INPUT_SHAPES,
    OUTPUT_SHAPES,
    RIGID_INPUT,
    SOURCE_INPUT,
)
from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE, to_ink
from glyphfill.sources.library import bundled
from glyphfill.styles.manifest import Manifest, SourceRecord
from glyphfill.styles.postprocessing import inspect_glyph
from glyphfill.styles.repository import Repository

# A `matmul_count` that takes about 5 ms per glyph.
SLOW_MATMUL_COUNT = 100


def publish_toy_style(repository, name, shift=0, **model_options):
    return publish_model(repository, name, build_toy_model(shift, **model_options))


def publish_model(repository, name, model, gpu_model=None, **manifest_fields):
    manifest = Manifest(
        sources=[SourceRecord.from_sfnt("hei", bundled("hei").sfnt)],
        placement=EM_SQUARE,
        squareness=0.25,
        sample_characters="永和九年",
        **manifest_fields,
    )
    return Repository(repository).publish_style(name, model, manifest, gpu_model=gpu_model)


def build_toy_model(shift, agreement=255, matmul_count=0, unused_weights_mb=0, has_rigid_input=True):
    """`matmul_count` identity multiplications add latency, and `unused_weights_mb` adds memory use."""
    weights = {
        "columns": np.roll(np.arange(CANVAS_SIZE), shift),
        "identity": np.eye(CANVAS_SIZE, dtype=np.float32),
        "table": np.full(2 + (unused_weights_mb << 20), agreement, np.uint8),
    }
    nodes = [
        helper.make_node("Cast", [SOURCE_INPUT], ["x0"], to=TensorProto.FLOAT),
        *(helper.make_node("MatMul", [f"x{i}", "identity"], [f"x{i + 1}"]) for i in range(matmul_count)),
        helper.make_node("Cast", [f"x{matmul_count}"], ["bytes"], to=TensorProto.UINT8),
        helper.make_node("Gather", ["bytes", "columns"], [COVERAGE_OUTPUT], axis=2),
        helper.make_node("Cast", [RIGID_INPUT], ["index"], to=TensorProto.INT64),
        helper.make_node("Gather", ["table", "index"], [AGREEMENT_OUTPUT]),
    ]
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.UINT8, ["batch", *shape]) for name, shape in shapes.items()]
        for shapes in (INPUT_SHAPES, OUTPUT_SHAPES)
    )
    if not has_rigid_input:
        # An intermediate tensor takes the input's name and shape.
        inputs = [tensor for tensor in inputs if tensor.name != RIGID_INPUT]
        weights |= {"row_axis": np.array([1]), "zero": np.array(0)}
        nodes[:0] = [
            helper.make_node("Gather", [SOURCE_INPUT, "zero"], ["first_row"], axis=1),
            helper.make_node("ReduceMin", ["first_row", "row_axis"], [RIGID_INPUT]),
        ]
    initializers = [
        numpy_helper.from_array(array, name) for name, array in weights.items() if matmul_count or name != "identity"
    ]
    graph = helper.make_graph(nodes, "toy", inputs, outputs, initializers)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()


def compute_expected_coverage(character, shift=0):
    """Apply inspection too, which closes thin gaps even in an exact copy of the source glyph."""
    source = bundled("hei").draw(character).coverage
    return inspect_glyph(source, np.roll(source, shift, axis=1), agreement=255, blob_ratio=1).coverage


def compute_expected_bitmaps(text, shift=0, threshold=0.5):
    return [np.packbits(to_ink(compute_expected_coverage(character, shift), threshold)).tobytes() for character in text]


def collect_bitmaps(*responses):
    return [glyph.bitmap for response in responses for glyph in response.glyphs]
