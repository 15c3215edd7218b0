"""A response's `model_sha256` identifies the weights that generated it, however the repository changes."""

import os
import shutil

from grpc import StatusCode

from glyphfill.charsets import get_gbk
from glyphfill.v1 import glyph_service_pb2 as pb
from tests.service.server_process import wait_until
from tests.service.toy_styles import (
    build_toy_model,
    collect_bitmaps,
    compute_expected_bitmaps,
    compute_expected_coverage,
    publish_model,
    publish_toy_style,
)


def assert_served_version(server, name, text, expected_style, shift):
    response = server.generate_glyphs(name, text)
    assert response.model_sha256 == expected_style.content_sha256
    assert collect_bitmaps(response) == compute_expected_bitmaps(text, shift)


def test_replaced_and_restored_version_is_served_with_its_own_weights(server, repository, style_name, tmp_path):
    original = publish_toy_style(repository, style_name, shift=1)
    replacement = publish_toy_style(tmp_path, "other", shift=2)
    assert_served_version(server, style_name, "永", original, 1)
    original.directory.rename(tmp_path / "moved")
    replacement.directory.rename(original.directory)
    assert_served_version(server, style_name, "永和", replacement, 2)
    shutil.rmtree(original.directory)
    (tmp_path / "moved").rename(original.directory)
    assert_served_version(server, style_name, "永和九", original, 1)


def test_backup_restored_with_equal_sizes_and_mtimes_is_served(server, repository, style_name, tmp_path):
    backup = publish_toy_style(tmp_path, "backup", shift=1)
    current = publish_toy_style(repository, style_name, shift=2)
    for path in (*backup.directory.iterdir(), *current.directory.iterdir(), backup.directory, current.directory):
        os.utime(path, (0, 0))
    assert_served_version(server, style_name, "永", current, 2)
    shutil.copytree(backup.directory, current.directory, dirs_exist_ok=True)
    assert_served_version(server, style_name, "永和", backup, 1)


def test_stream_keeps_its_weights_when_its_version_is_replaced(server, repository, style_name, tmp_path):
    original = publish_toy_style(repository, style_name, shift=1)
    replacement = publish_toy_style(tmp_path, "other", shift=2)
    text = get_gbk()[:1500]
    responses = server.stream_glyphs(style_name, text, encoding=pb.ENCODING_COVERAGE)
    next(responses)
    shutil.rmtree(original.directory)
    replacement.directory.rename(original.directory)
    assert_served_version(server, style_name, "永", replacement, 2)
    *_, last_response = responses
    assert last_response.model_sha256 == original.content_sha256
    assert last_response.glyphs[-1].bitmap == compute_expected_coverage(text[-1], 1).tobytes()


def test_versions_with_different_inputs_are_served_concurrently_from_cpu_graphs(server, repository, style_name):
    publish_model(repository, style_name, build_toy_model(1), build_toy_model(3))
    publish_model(repository, style_name, build_toy_model(2, has_rigid_input=False), inputs=["source"])
    for character in "永和":
        for version in (1, 2):
            response = server.generate_glyphs(style_name, character, version=version)
            assert collect_bitmaps(response) == compute_expected_bitmaps(character, shift=version)


def test_version_without_its_gpu_graph_is_refused(server, repository, style_name):
    publish_model(repository, style_name, build_toy_model(1), build_toy_model(1)).gpu_model_path.unlink()
    call = server.start_call(style_name, "永")
    assert call.code() == StatusCode.FAILED_PRECONDITION and "model.gpu.onnx" in call.details()


def test_timestamp_version_is_served_and_zero_padded_directory_is_logged(server, repository, style_name):
    publish_toy_style(repository, style_name, shift=1).directory.rename(repository / style_name / "1767225600")
    publish_toy_style(repository, style_name, shift=2).directory.rename(repository / style_name / "01767225601")
    response = server.generate_glyphs(style_name, "永")
    assert (response.version, collect_bitmaps(response)) == (1767225600, compute_expected_bitmaps("永", 1))
    wait_until(
        lambda: any(entry["level"] == "warning" and "01767225601" in entry["message"] for entry in server.read_logs())
    )
