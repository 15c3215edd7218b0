"""Each architecture overfits eight glyphs, and its float32, int8 and float16 graphs match PyTorch."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx import TensorProto

from glyphfill.raster.canvas import to_ink
from glyphfill_training.data.pairs import SourceChain
from glyphfill_training.data.style_statistics import measure_style_statistics
from glyphfill_training.export import ExportWrapper, serialize_model, to_onnx
from glyphfill_training.quantization import require_quantized_convolutions, to_float16, to_int8
from glyphfill_training.recipe import Recipe
from glyphfill_training.train import TRAINERS
from glyphfill_training.validation import compute_overlap
from tests.resources import ROOT
from tests.training.sample_fixtures import DEMO_FONT, render_samples

# At opset 18, both ONNX Runtime's OperatorKernels.md (CUDA provider) and onnx-tensorrt's operators.md list these.
FLOAT16_GPU_OPERATORS = {"Add", "Cast", "Clip", "Conv", "ConvTranspose", "MaxPool", "Relu", "Reshape", "Transpose"}
GPU_OPERATORS = FLOAT16_GPU_OPERATORS | {
    *("Abs", "And", "AveragePool", "Concat", "DepthToSpace", "Div", "Expand", "Greater", "GridSample", "MatMul", "Max"),
    *("Mul", "ReduceMax", "ReduceMean", "ReduceSum", "Shape", "Sigmoid", "Split", "Sub", "Tanh", "Unsqueeze", "Where"),
}


@pytest.fixture(scope="module", params=[("layout-brush", 30), ("fcn8s", 120)], ids=lambda param: param[0])
def trained_model(request, narrow_vgg_path):
    architecture, step_count = request.param
    torch.manual_seed(0)
    trainer_class, samples = TRAINERS[architecture], render_samples(DEMO_FONT)
    sources = SourceChain.from_samples(samples, trainer_class.source_names)
    pairs = sources.create_pairs(samples, 0).select_subset(np.arange(8))
    statistics = replace(measure_style_statistics(pairs, False), has_vertical_stems=True, has_horizontal_bars=True)
    recipe = Recipe(base=narrow_vgg_path if architecture == "fcn8s" else None)
    trainer = trainer_class(recipe, sources, statistics, torch.device("cpu"))
    inputs = {"source": pairs.sources, "rigid": np.uint8([[0]] * 7 + [[1]])}

    @torch.no_grad()
    def run_pytorch():
        return [
            output.numpy()
            for output in ExportWrapper(trainer.create_inference_model())(*map(torch.from_numpy, inputs.values()))
        ]

    initial_outputs = run_pytorch()
    for step in range(step_count):
        trainer.train_batch(pairs, step / step_count)
    graph = to_onnx(trainer.create_inference_model())
    return SimpleNamespace(
        pairs=pairs, inputs=inputs, initial_outputs=initial_outputs, outputs=run_pytorch(), graph=graph
    )


def run_graph(graph, inputs):
    return onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"]).run(None, inputs)


def test_architecture_overfits_eight_glyphs(trained_model):
    initial_overlap, final_overlap = (
        compute_overlap(to_ink(outputs[0]), to_ink(trained_model.pairs.samples))
        for outputs in (trained_model.initial_outputs, trained_model.outputs)
    )
    assert final_overlap > max(initial_overlap + 0.05, 0.55)


def test_float32_graph_matches_pytorch(trained_model):
    coverage, agreement = run_graph(trained_model.graph, trained_model.inputs)
    assert np.mean(np.abs(coverage.astype(int) - trained_model.outputs[0]) > 1) < 1e-4
    assert np.abs(agreement.astype(int) - trained_model.outputs[1]).max() <= 1


def test_graph_contains_no_local_paths(trained_model):
    assert bytes(ROOT) not in trained_model.graph


def test_cpu_and_gpu_graphs_generate_the_same_glyphs(trained_model):
    cpu_ink, gpu_ink = (
        to_ink(run_graph(graph, trained_model.inputs)[0])
        for graph in (to_int8(trained_model.graph, trained_model.pairs.sources), to_float16(trained_model.graph))
    )
    assert compute_overlap(gpu_ink, to_ink(trained_model.outputs[0])) > 0.995
    assert compute_overlap(cpu_ink, gpu_ink) > 0.93


def test_gpu_graph_is_compatible_with_cuda_and_tensorrt(trained_model):
    model = onnx.load_from_string(to_float16(trained_model.graph))
    graph = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True).graph
    internal_types = {value.name: value.type.tensor_type.elem_type for value in graph.value_info}
    internal_types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    boundary_names = {value.name for value in (*graph.input, *graph.output)}
    assert TensorProto.UINT8 not in internal_types.values()
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 18)]
    for node in graph.node:
        names = {*node.input, *node.output} - {""}
        assert node.op_type in GPU_OPERATORS
        assert node.op_type == "Cast" or not names & boundary_names
        has_float16 = TensorProto.FLOAT16 in {internal_types[name] for name in names - boundary_names}
        # GridSample and the matrix products that make its grid are among those that must stay float32.
        assert has_float16 or not node.op_type.startswith("Conv")
        assert node.op_type in FLOAT16_GPU_OPERATORS or not has_float16


def test_unquantized_convolution_fails_the_export(trained_model):
    with pytest.raises(RuntimeError, match="convolutions unquantized"):
        require_quantized_convolutions(onnx.load_from_string(trained_model.graph).graph)


def test_graphs_that_differ_only_in_weights_have_different_names(trained_model):
    """Otherwise TensorRT's cache would serve one style with another's engine."""
    model = onnx.load_from_string(trained_model.graph)
    weights = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    original_graph = to_float16(serialize_model(model))
    weights.raw_data = bytes(len(weights.raw_data))
    names = {
        onnx.load_from_string(graph).graph.name for graph in (original_graph, to_float16(model.SerializeToString()))
    }
    assert len(names) == 2
