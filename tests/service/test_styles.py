import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from grpc import StatusCode

from glyphfill.charsets import get_gb2312, get_gbk
from glyphfill.v1 import glyph_service_pb2 as pb
from tests.service.toy_styles import collect_bitmaps, compute_expected_bitmaps, publish_model, publish_toy_style


def test_new_style_is_served_immediately(server, repository, style_name):
    assert server.start_call(style_name, "永").code() == StatusCode.NOT_FOUND
    publish_toy_style(repository, style_name, shift=1)
    assert collect_bitmaps(server.generate_glyphs(style_name, "永")) == compute_expected_bitmaps("永", 1)


def test_new_version_is_served_without_failed_call(server, repository, style_name):
    def call_until_version_2(characters):
        for character in characters:
            response = server.generate_glyphs(style_name, "永" + character)
            assert collect_bitmaps(response) == compute_expected_bitmaps("永" + character, shift=response.version)
            if response.version == 2:
                return True
        return False

    publish_toy_style(repository, style_name, shift=1)
    assert collect_bitmaps(server.generate_glyphs(style_name, "永")) == compute_expected_bitmaps("永", 1)
    with ThreadPoolExecutor(3) as executor:
        reached_version_2 = executor.map(call_until_version_2, [get_gb2312()[i::3] for i in range(3)])
        publish_toy_style(repository, style_name, shift=2)
        assert collect_bitmaps(server.generate_glyphs(style_name, "永")) == compute_expected_bitmaps("永", 2)
        assert all(reached_version_2)
    assert collect_bitmaps(server.generate_glyphs(style_name, "永和", version=1)) == compute_expected_bitmaps("永和", 1)


def test_stream_keeps_its_initial_version(server, repository, style_name):
    publish_toy_style(repository, style_name, shift=1)
    text = get_gbk()[:2500]
    responses = server.stream_glyphs(style_name, text, encoding=pb.ENCODING_COVERAGE)
    next(responses)
    publish_toy_style(repository, style_name, shift=2)
    assert server.generate_glyphs(style_name, "永").version == 2
    assert {response.version for response in responses} == {1}


def test_deleted_and_republished_style_is_not_served_from_cache(server, repository, style_name):
    publish_toy_style(repository, style_name, shift=1)
    assert collect_bitmaps(server.generate_glyphs(style_name, "永")) == compute_expected_bitmaps("永", 1)
    shutil.rmtree(repository / style_name)
    assert server.start_call(style_name, "永").code() == StatusCode.NOT_FOUND
    publish_toy_style(repository, style_name, shift=3)
    assert collect_bitmaps(server.generate_glyphs(style_name, "永和")) == compute_expected_bitmaps("永和", 3)


CORRUPTIONS = {
    "truncated weights": lambda directory: (directory / "model.onnx").write_bytes(b"\x08"),
    "mismatched weights": lambda directory: shutil.copy(directory.parents[1] / "shifted/1/model.onnx", directory),
    "missing weights": lambda directory: (directory / "model.onnx").unlink(),
    "truncated manifest": lambda directory: (directory / "style.json").write_text("{"),
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_damaged_style_does_not_affect_other_styles(server, repository, style_name, corruption):
    CORRUPTIONS[corruption](publish_toy_style(repository, style_name).directory)
    call = server.start_call(style_name, "永")
    assert call.code() == StatusCode.FAILED_PRECONDITION
    assert "damaged" in call.details() and str(repository) not in call.details()
    assert collect_bitmaps(server.generate_glyphs("plain", "永")) == compute_expected_bitmaps("永")
    assert server.is_serving()
    listed_names = [entry.name for entry in server.stub.ListStyles(pb.ListStylesRequest()).styles]
    assert "plain" in listed_names and style_name not in listed_names


def test_unloadable_version_affects_neither_previous_nor_next_version(server, repository, style_name):
    publish_toy_style(repository, style_name, shift=1)
    publish_model(repository, style_name, b"no graph")
    assert collect_bitmaps(server.generate_glyphs(style_name, "永")) == compute_expected_bitmaps("永", 1)
    assert server.start_call(style_name, "永", version=2).code() == StatusCode.FAILED_PRECONDITION
    publish_toy_style(repository, style_name, shift=3)
    assert collect_bitmaps(server.generate_glyphs(style_name, "永")) == compute_expected_bitmaps("永", 3)


def test_partially_copied_version_is_served_once_complete(server, repository, style_name, tmp_path):
    publish_toy_style(repository, style_name, shift=1)
    complete_directory = publish_toy_style(tmp_path, "other", shift=2).directory
    shutil.copytree(complete_directory, repository / style_name / "2", ignore=shutil.ignore_patterns("*.onnx"))
    assert server.generate_glyphs(style_name, "永").version == 1
    shutil.copy(complete_directory / "model.onnx", repository / style_name / "2")
    assert collect_bitmaps(server.generate_glyphs(style_name, "永")) == compute_expected_bitmaps("永", 2)


def test_two_hundred_styles_are_paginated_and_served_in_bounded_memory(start_server, tmp_path):
    style_directory = publish_toy_style(tmp_path, "000", unused_weights_mb=2).directory.parent
    names = [f"{number:03}" for number in range(200)]
    for name in names[1:]:
        (tmp_path / name).symlink_to(style_directory)
    server = start_server(tmp_path, "--max-styles", 4)

    listed_names, page_token = [], ""
    for _ in range(3):
        page = server.stub.ListStyles(pb.ListStylesRequest(page_size=70, page_token=page_token))
        listed_names, page_token = listed_names + [entry.name for entry in page.styles], page.next_page_token
    assert (listed_names, page_token) == (names, "")

    server.generate_glyphs("000", "永")
    initial_memory_mb = server.get_memory_mb()
    calls = [server.start_call(name, "和") for name in names]
    assert collect_bitmaps(*(call.result() for call in calls)) == compute_expected_bitmaps("和") * 200
    assert server.fetch_metric("open_styles") == 4
    # The weights of all the styles total 400 MB.
    assert server.get_memory_mb() - initial_memory_mb < 100
