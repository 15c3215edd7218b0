"""Triton's model configuration, in the text format of `config.pbtxt`. It is valid with and without a GPU."""

from collections.abc import Sequence

from glyphfill.inference.backend import Model
from glyphfill.inference.tensor_spec import GPU_MODEL_FILE, INPUT_SHAPES, OUTPUT_SHAPES

CONFIG_FILE = "config.pbtxt"
# In `config.pbtxt`. Every load warms up with a batch of the maximum size, on CPUs too.
MAX_BATCH_SIZE = 64
# Values of a request's `priority`. Triton runs the lower number first.
HIGH_PRIORITY, LOW_PRIORITY = 1, 2

# `cc_model_filenames` has no wildcard, so the list includes compute capabilities that no GPU has yet.
_COMPUTE_CAPABILITIES = [f"{major}.{minor}" for major in range(6, 16) for minor in range(10)]

# ONNX Runtime names a cached engine after the graph's name and tensor names, not its weights.
# So that no style is served with another's engine, a graph's name must be a hash of its weights.
# TensorRT takes its precision from the graph.
_TENSORRT_SECTION = """\
optimization { execution_accelerators { gpu_execution_accelerator {
  name: "tensorrt"
  parameters { key: "trt_engine_cache_enable" value: "true" }
  parameters { key: "trt_engine_cache_path" value: "/tmp/glyphfill-tensorrt" }
  parameters { key: "trt_timing_cache_enable" value: "true" }
} } }"""


def format_version_config(model: Model, *, max_batch_size: int, instance_count: int, use_tensorrt: bool) -> str:
    """Return the configuration of one version. `use_tensorrt` is ignored for format 1, whose graph TensorRT rejects."""
    return _join_sections(
        _format_model(model.input_names, max_batch_size),
        # Without `kind`, Triton creates this many on each GPU, or on the CPU if there is no GPU.
        f"instance_group {{ count: {instance_count} }}",
        _TENSORRT_SECTION if use_tensorrt and model.has_gpu_model else "",
        _format_gpu_file_names() if model.has_gpu_model else "",
    )


def format_repository_config(models: Sequence[Model]) -> str:
    """Return the `config.pbtxt` for the versions `models` of one style, newest first.

    Triton applies one file to all versions, so it covers those that have the same inputs as the newest.
    """
    inputs = models[0].input_names
    compatible_models = [model for model in models if model.input_names == inputs]
    versions = sorted(model.version for model in compatible_models)
    policy = "all { }" if len(versions) == len(models) else f"specific {{ versions: {versions} }}"
    return _join_sections(
        "# For a Triton that loads this repository directly. `glyphfill train` rewrites it with each version.",
        _format_model(inputs, MAX_BATCH_SIZE),
        f"version_policy {{ {policy} }}",
        _format_gpu_file_names() if all(model.has_gpu_model for model in compatible_models) else "",
    )


def _format_model(inputs: Sequence[str], max_batch_size: int) -> str:
    input_shapes = {name: INPUT_SHAPES[name] for name in inputs}
    return f"""\
backend: "onnxruntime"
max_batch_size: {max_batch_size}
{_format_tensors("input", input_shapes)}
{_format_tensors("output", OUTPUT_SHAPES)}

# With no queue delay, batches form only while the model is busy.
dynamic_batching {{ priority_levels: {LOW_PRIORITY} default_priority_level: {LOW_PRIORITY} }}
# Heuristic. By default, cuDNN times every convolution algorithm for each batch size that it has not run yet.
parameters {{ key: "cudnn_conv_algo_search" value {{ string_value: "1" }} }}

# TensorRT rebuilds its engine for a batch size outside the range that it has run, so both limits run first.
{_format_warm_up(input_shapes, max_batch_size)}
{_format_warm_up(input_shapes, 1)}"""


def _format_tensors(field_name: str, shapes: dict[str, tuple[int, ...]]) -> str:
    return "\n".join(
        f'{field_name} {{ name: "{name}" data_type: TYPE_UINT8 dims: {list(shape)} }}' for name, shape in shapes.items()
    )


def _format_warm_up(input_shapes: dict[str, tuple[int, ...]], batch_size: int) -> str:
    inputs = "".join(
        f'  inputs {{ key: "{name}" value {{ data_type: TYPE_UINT8 dims: {list(shape)} zero_data: true }} }}\n'
        for name, shape in input_shapes.items()
    )
    return f'model_warmup {{\n  name: "batch of {batch_size}"\n  batch_size: {batch_size}\n{inputs}}}'


def _format_gpu_file_names() -> str:
    return "# A GPU instance loads the file for its compute capability. A CPU instance loads model.onnx.\n" + "\n".join(
        f'cc_model_filenames {{ key: "{capability}" value: "{GPU_MODEL_FILE}" }}'
        for capability in _COMPUTE_CAPABILITIES
    )


def _join_sections(*sections: str) -> str:
    return "\n\n".join(filter(None, sections)) + "\n"
