"""A style in format 1, as the first release stored it."""

import shutil
from contextlib import ExitStack

import numpy as np
import pytest
import tritonclient.grpc

from deploy.triton import REQUIREMENTS, LocalTriton, is_supported
from glyphfill import Client
from glyphfill.styles.repository import Repository
from tests.resources import ROOT
from tests.service.server_process import ServerProcess
from tests.service.toy_styles import build_toy_model, compute_expected_coverage, publish_model

DATA_DIRECTORY = ROOT / "tests/released/data"
# Callers may store it, so it must not change when the manifest gains a field.
CONTENT_SHA256 = "577606a1462d4cbf65684d84eeb4073b1afc29912a3c258468c77c73f5f5b160"
requires_triton = pytest.mark.skipif(not is_supported(), reason=f"Triton needs {REQUIREMENTS}")


@pytest.fixture
def repository(tmp_path):
    """Version 1 of `demo` is the released one, and version 2 is in format 2."""
    shutil.copytree(DATA_DIRECTORY / "model_repository/demo", tmp_path / "demo")
    publish_model(tmp_path, "demo", build_toy_model(1), build_toy_model(2))
    return tmp_path


def test_released_style_is_in_format_1_and_matches_the_bundled_sources():
    style = Repository(DATA_DIRECTORY / "model_repository").open_style("demo")
    style.verify_files()
    assert (style.manifest.format_version, style.gpu_model_path) == (1, None)
    assert style.read_model(gpu=True) == style.model_path.read_bytes()


@pytest.mark.parametrize("backend", ["embedded", pytest.param("triton", marks=requires_triton)])
def test_released_style_generates_same_glyphs_when_format_2_version_exists(repository, backend):
    shutil.copy(DATA_DIRECTORY / "model_repository/demo/config.pbtxt", repository / "demo")
    with np.load(DATA_DIRECTORY / "demo-glyphs.npz") as archive:
        expected_coverages = {chr(int(key, 16)): archive[key] for key in archive}
    with ExitStack() as stack:
        flags = ("--triton", stack.enter_context(LocalTriton(repository)).address) if backend == "triton" else ()
        client = stack.enter_context(Client(stack.enter_context(ServerProcess(repository, *flags)).address))
        assert np.array_equal(client.generate("demo", "永")[0].coverage, compute_expected_coverage("永", 1))
        glyphs = list(client.stream("demo", expected_coverages, version=1))
        assert client.describe("demo", 1).model_sha256 == CONTENT_SHA256
        assert np.array_equal(client.generate("demo", "和")[0].coverage, compute_expected_coverage("和", 1))
    for glyph, expected_coverage in zip(glyphs, expected_coverages.values(), strict=True):
        assert np.abs(glyph.coverage.astype(int) - expected_coverage).mean() <= 1, glyph.character


@requires_triton
def test_triton_loads_both_formats_directly_from_the_repository(repository):
    with (
        LocalTriton(repository, "--load-model=*") as triton,
        tritonclient.grpc.InferenceServerClient(triton.address) as client,
    ):
        assert client.is_model_ready("demo", "1") and client.is_model_ready("demo", "2")
        config = client.get_model_config("demo").config
    # On a GPU, version 1 would fail to load with either setting.
    assert not config.cc_model_filenames and not config.optimization.HasField("execution_accelerators")
