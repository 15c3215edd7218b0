"""A Triton backend named `onnxruntime`, since the wheel contains only the Python backend. It runs inside the server."""

import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, args: dict[str, str]) -> None:
        options = onnxruntime.SessionOptions()
        # The instances of a model run concurrently, so the cores are divided among them.
        instance_count = sum(group["count"] for group in json.loads(args["model_config"])["instance_group"])
        options.intra_op_num_threads = math.ceil(len(os.sched_getaffinity(0)) / instance_count)
        # Each instance of each model is a separate process, and spinning threads would starve the others.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(Path(triton.get_model_dir(), "model.onnx"), options)
        self.input_names = [tensor.name for tensor in self.session.get_inputs()]
        self.output_names = [tensor.name for tensor in self.session.get_outputs()]

    def execute(self, requests: list[Any]) -> list[Any]:
        arrays_by_input = {
            name: [triton.get_input_tensor_by_name(request, name).as_numpy() for request in requests]
            for name in self.input_names
        }
        results = self.session.run(
            self.output_names, {name: np.concatenate(arrays) for name, arrays in arrays_by_input.items()}
        )
        boundaries = np.cumsum([len(array) for array in arrays_by_input[self.input_names[0]]])[:-1]
        return [
            triton.InferenceResponse(list(map(triton.Tensor, self.output_names, arrays)))
            for arrays in zip(*(np.split(result, boundaries) for result in results), strict=True)
        ]
