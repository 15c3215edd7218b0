"""Reads, writes and downloads weights. The format is safetensors, never pickle."""

from collections.abc import Mapping
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from glyphfill.errors import InputError, UnavailableError
from glyphfill.files import stage_output


def read_weights(path: Path | str) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise InputError(f"{path} is not a safetensors file ({error}).") from error


def download_weights(model_id: str) -> Path:
    """Return the path of the weights of `model_id`, downloaded from huggingface.co unless they are cached."""
    try:
        return Path(hf_hub_download(model_id, "model.safetensors"))
    except (EntryNotFoundError, HfHubHTTPError) as error:
        raise UnavailableError(f"{model_id} cannot be downloaded from huggingface.co. Check the network.") from error


def write_weights(weights: Mapping[str, Tensor], path: Path) -> None:
    with stage_output(path) as staging_path:
        # `save_file` would report a full disk as a SafetensorError with no path.
        staging_path.write_bytes(save({name: weight.detach().cpu().contiguous() for name, weight in weights.items()}))
