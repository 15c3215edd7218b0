"""Converts a float32 graph's convolutional layers to int8 for CPUs, or to float16 for GPUs.

Other nodes stay float32: the warp's grid needs sub-pixel positions, and the agreement sums thousands of pixels.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from onnxruntime.quantization.quant_utils import add_pre_process_metadata

from glyphfill.inference.tensor_spec import RIGID_INPUT, SOURCE_INPUT
from glyphfill.raster.canvas import Coverage
from glyphfill_training.export import serialize_model

_CALIBRATION_GLYPH_COUNT = 48
_CONVOLUTIONS = ("Conv", "ConvTranspose")
# Operators between convolutions, which lose no accuracy at the convolutions' precision.
_JOINING_OPERATORS = ("Add", "Relu", "Clip", "Reshape", "Transpose", "MaxPool")


def to_int8(float_graph: bytes, sources: Coverage) -> bytes:
    """Quantize the convolutional layers, with activation ranges calibrated on `sources`."""
    model = onnx.load_from_string(float_graph)
    # The exporter has already optimized the graph. Without this metadata, the quantizer logs advice to do so.
    add_pre_process_metadata(model)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "int8.onnx")
        quantize_static(
            model,
            path,
            _CalibrationReader(sources[:_CALIBRATION_GLYPH_COUNT]),
            per_channel=True,
            # Seven-bit weights cannot overflow the 16-bit sums of a CPU without VNNI.
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            op_types_to_quantize=[*_CONVOLUTIONS, *_JOINING_OPERATORS],
            nodes_to_quantize=list(_find_convolutional_layers(model.graph)),
        )
        quantized = onnx.load(path)
    require_quantized_convolutions(quantized.graph)
    return quantized.SerializeToString()


def require_quantized_convolutions(graph: onnx.GraphProto) -> None:
    """A runtime computes a convolution in int8 only if its input, its weights and its output are all quantized."""
    producers = {output: node.op_type for node in graph.node for output in node.output}
    consumers = defaultdict(set)
    for node in graph.node:
        for name in node.input:
            consumers[name].add(node.op_type)
    if unquantized := [
        node.name
        for node in graph.node
        if node.op_type in _CONVOLUTIONS
        and (
            {producers.get(name) for name in node.input[:2]} != {"DequantizeLinear"}
            or consumers[node.output[0]] != {"QuantizeLinear"}
        )
    ]:
        raise RuntimeError(f"The export left {len(unquantized)} convolutions unquantized: {', '.join(unquantized)}.")


def to_float16(float_graph: bytes) -> bytes:
    """Cast each tensor that enters or leaves the convolutional layers, and store their weights as float16."""
    model = onnx.load_from_string(float_graph)
    graph = model.graph
    layers = _find_convolutional_layers(graph)
    initializers = {tensor.name: tensor for tensor in graph.initializer}
    float32_uses = {name for node in graph.node if node.name not in layers for name in node.input}
    float16_names: dict[str, str] = {}
    nodes = []

    def register_float16(name: str) -> str:
        return float16_names.setdefault(name, f"{name}_float16")

    def convert_input(name: str) -> str:
        tensor = initializers.get(name)
        if name in float16_names or not name or (tensor and tensor.data_type != TensorProto.FLOAT):
            return float16_names.get(name, name)
        if tensor:
            weights = numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), register_float16(name))
            initializers[weights.name] = weights
        else:
            nodes.append(_create_cast(name, register_float16(name), TensorProto.FLOAT16))
        return float16_names[name]

    for node in graph.node:
        if node.name not in layers:
            nodes.append(node)
            continue
        (output,) = node.output
        node.input[:] = [convert_input(name) for name in node.input]
        node.output[0] = register_float16(output)
        nodes.append(node)
        if output in float32_uses:
            nodes.append(_create_cast(node.output[0], output, TensorProto.FLOAT))
    used_names = {name for node in nodes for name in node.input}
    used_initializers = [tensor for name, tensor in initializers.items() if name in used_names]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, used_initializers))
    return serialize_model(model)


def _find_convolutional_layers(graph: onnx.GraphProto) -> set[str]:
    """Return the names of the convolutions, and of the `_JOINING_OPERATORS` whose inputs all come from them."""
    constants = {"", *(tensor.name for tensor in graph.initializer)}
    node_names, tensor_names = set(), set[str]()
    for node in graph.node:
        inputs = set(node.input) - constants
        if node.op_type in _CONVOLUTIONS or (node.op_type in _JOINING_OPERATORS and inputs and inputs <= tensor_names):
            node_names.add(node.name)
            tensor_names.update(node.output)
    return node_names


def _create_cast(input_name: str, output_name: str, element_type: int) -> onnx.NodeProto:
    return helper.make_node("Cast", [input_name], [output_name], f"cast_{output_name}", to=element_type)


class _CalibrationReader(CalibrationDataReader):
    def __init__(self, sources: Coverage) -> None:
        self._sources = iter(sources)

    def get_next(self) -> dict[str, np.ndarray] | None:
        source = next(self._sources, None)
        return None if source is None else {SOURCE_INPUT: source[None], RIGID_INPUT: np.zeros((1, 1), np.uint8)}
