"""Exports a trained model to the float32 ONNX graph that `glyphfill.inference.tensor_spec` describes."""

import hashlib
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import torch
from torch import Tensor, nn

from glyphfill.inference.tensor_spec import INPUT_SHAPES, OUTPUT_SHAPES
from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill_training.networks.agreement import Agreement
from glyphfill_training.tensors import to_glyph_tensor

# Runtimes that are still in use reject later versions.
_OPSET, _IR_VERSION = 18, 9


class ExportWrapper(nn.Module):
    """Wraps `inference_model`, which maps `source` and `rigid` (N, 1, 1, 1) to the arguments of `Agreement`.

    TensorRT accepts uint8 only in inputs and outputs, so the casts are the first and last operations.
    """

    def __init__(self, inference_model: nn.Module) -> None:
        super().__init__()
        self.inference_model, self.agreement = inference_model, Agreement()

    def forward(self, source: Tensor, rigid: Tensor) -> tuple[Tensor, Tensor]:
        coverage, coarse, warped = self.inference_model(to_glyph_tensor(source), rigid.float().reshape(-1, 1, 1, 1))
        agreement = self.agreement(coverage, coarse, warped)
        return _cast_to_uint8(coverage.reshape(-1, CANVAS_SIZE, CANVAS_SIZE)), _cast_to_uint8(agreement)


def to_onnx(inference_model: nn.Module) -> bytes:
    example_inputs = tuple(torch.zeros(2, *shape, dtype=torch.uint8) for shape in INPUT_SHAPES.values())
    with _suppress_exporter_messages():
        program = torch.onnx.export(
            ExportWrapper(inference_model).cpu().eval(),
            example_inputs,
            opset_version=_OPSET,
            input_names=list(INPUT_SHAPES),
            output_names=list(OUTPUT_SHAPES),
            dynamic_shapes=[{0: "batch"}] * len(INPUT_SHAPES),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = _IR_VERSION
    graph = model.graph
    # The exporter's metadata holds stack traces with this machine's paths.
    for element in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        element.ClearField("metadata_props")
    graph.ClearField("value_info")
    _read_shapes_after_casts(graph)
    return serialize_model(model)


def serialize_model(model: onnx.ModelProto) -> bytes:
    """Name the graph by its hash: TensorRT's engines are cached by that name, so two graphs must never share it."""
    model.graph.name = hashlib.sha256(model.SerializeToString()).hexdigest()[:32]
    return model.SerializeToString()


def _read_shapes_after_casts(graph: onnx.GraphProto) -> None:
    """The exporter takes the batch size from the uint8 input, and TensorRT's Shape does not accept that type."""
    casts = {node.input[0]: node for node in graph.node if node.op_type == "Cast" and node.input[0] in INPUT_SHAPES}
    for node in graph.node:
        if node.op_type == "Shape" and node.input[0] in casts:
            node.input[0] = casts[node.input[0]].output[0]
    # The nodes must stay in topological order.
    graph.node.sort(key=lambda node: not INPUT_SHAPES.keys() & set(node.input))


@contextmanager
def _suppress_exporter_messages() -> Iterator[None]:
    """Suppress warnings about torchvision and PyTorch internals, which a user cannot act on."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _cast_to_uint8(fraction: Tensor) -> Tensor:
    return (fraction * 255 + 0.5).to(torch.uint8)
