"""Version numbers, file hashes and `config.pbtxt` of published versions."""

import json
import shutil
from dataclasses import replace

import pytest
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from glyphfill.errors import BrokenStyleError, InputError
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.sources import library
from glyphfill.sources.registry import REGISTERED_SOURCES, RegisteredSource, list_source_names
from glyphfill.styles.manifest import Manifest, Proportions, SourceRecord
from glyphfill.styles.repository import MAX_VERSION, Repository
from glyphfill.styles.triton_config import format_version_config


def create_sources(*names):
    return [SourceRecord(name=name, sha256=library.hash_bundled_source(name)) for name in names]


def publish_version(root, name="a", model=b"cpu", gpu_model=b"gpu", **manifest_fields):
    fields = {"sources": create_sources("hei"), "placement": EM_SQUARE, "sample_characters": "永"} | manifest_fields
    return Repository(root).publish_style(name, model, Manifest(**fields), gpu_model=gpu_model)


def parse_config(text):
    return text_format.Parse(text, ModelConfig())


def test_each_graph_is_verified_when_it_is_read(tmp_path):
    style = publish_version(tmp_path)
    assert (style.read_model(), style.read_model(gpu=True)) == (b"cpu", b"gpu")
    style.gpu_model_path.write_bytes(b"GPU")
    assert style.read_model() == b"cpu"
    for read_files in (lambda: style.read_model(gpu=True), style.verify_files):
        with pytest.raises(BrokenStyleError, match=r"model\.gpu\.onnx is not the file"):
            read_files()


def test_content_hash_covers_what_affects_a_glyph_and_nothing_else(tmp_path):
    changes = [
        {},
        {"model": b"other"},
        {"gpu_model": b"other"},
        {"sources": create_sources("song")},
        {"sources": create_sources("hei", "song")},
        {"proportions": Proportions(slant=0.1)},
        {"blob_ratio": 2},
        {"squareness": 0.5},
        {"placement": replace(EM_SQUARE, advance=900)},
    ]
    hashes = [publish_version(tmp_path, **change).content_sha256 for change in changes]
    assert len(set(hashes)) == len(changes)
    assert publish_version(tmp_path, "b", recipe={"seed": 1}, validation={"overlap": 1}).content_sha256 == hashes[0]


def test_style_trained_on_another_release_of_a_bundled_source_is_rejected(tmp_path):
    style = publish_version(tmp_path, sources=[*create_sources("hei"), SourceRecord(name="song", sha256="0" * 64)])
    for use_sources in (style.verify_files, lambda: style.render_source_glyph("😀")):
        with pytest.raises(BrokenStyleError, match="bundled source 'song'"):
            use_sources()


def test_manifest_accepts_newly_registered_sources(tmp_path, monkeypatch):
    for name in ("ming", "yuan"):
        monkeypatch.setitem(REGISTERED_SOURCES, name, RegisteredSource("song.woff2", embedding_row=0))
    style = publish_version(tmp_path, sources=create_sources(*list_source_names()))
    style.verify_files()
    assert [record.name for record in style.manifest.sources][-2:] == ["ming", "yuan"]


def test_hash_of_a_bundled_source_follows_its_file(tmp_path, monkeypatch):
    original_sha256 = library.hash_bundled_source("hei")
    (tmp_path / "hei.woff2").write_bytes((library.DATA_DIRECTORY / "hei.woff2").read_bytes() + b"\0")
    monkeypatch.setattr(library, "DATA_DIRECTORY", tmp_path)
    assert library.hash_bundled_source.__wrapped__("hei") != original_sha256


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"file_sha256": {"../1/model.onnx": ""}}, "file_sha256"),
        ({"inputs": ["source", "depth"]}, "no input 'depth'. Upgrade"),
        ({"sources": [{"name": "ming", "sha256": ""}]}, "no source 'ming', only song, hei, kai"),
        ({"sources": [{"name": "hei", "sha256": ""}] * 100}, "100 entries"),
        ({"inputs": ["rigid"]}, "'source' is missing"),
    ],
)
def test_invalid_format_2_fields_are_rejected(tmp_path, fields, message):
    path = publish_version(tmp_path).directory / "style.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))
    with pytest.raises(BrokenStyleError, match=message):
        Repository(tmp_path).open_style("a")


def test_version_number_is_not_reused_after_a_deletion_or_a_restore(tmp_path):
    root = tmp_path / "repository"
    publish_version(root)
    shutil.copytree(root / "a", tmp_path / "backup")
    shutil.rmtree(publish_version(root).directory)
    assert publish_version(root).version == 3
    shutil.rmtree(root / "a")
    assert publish_version(root).version == 4
    shutil.rmtree(root / "a")
    (tmp_path / "backup").rename(root / "a")
    assert publish_version(root).version == 5
    assert publish_version(root, "a.b").version == 1
    assert Repository(root).list_names() == ["a", "a.b"]


def test_version_directories_follow_the_rules_of_triton_and_skipped_ones_are_logged_once(tmp_path, caplog):
    publish_version(tmp_path)
    skipped_names = ["0", "02", "2.old", "-3", "２", str(MAX_VERSION + 1)]
    for directory_name in [*skipped_names, "1767225600", "warmup", ".snapshot"]:
        (tmp_path / "a" / directory_name).mkdir()
    (tmp_path / "a/7").touch()
    (tmp_path / "a/8").symlink_to("8")
    for _ in range(2):
        assert Repository(tmp_path).list_versions("a") == [1, 1767225600]
    assert sorted(record.args[0] for record in caplog.records) == sorted(skipped_names)
    assert publish_version(tmp_path).version == 1767225601


def test_publishing_past_the_last_version_number_is_rejected(tmp_path):
    (tmp_path / f"a/{MAX_VERSION}").mkdir(parents=True)
    with pytest.raises(InputError, match="the limit"):
        publish_version(tmp_path)


def test_repository_config_covers_the_versions_with_the_inputs_of_the_newest(tmp_path):
    publish_version(tmp_path, gpu_model=None)
    config_path = tmp_path / "a/config.pbtxt"
    assert parse_config(config_path.read_text()).version_policy.HasField("all")
    for _ in range(2):
        publish_version(tmp_path, inputs=["source"])
    config = parse_config(config_path.read_text())
    assert config.version_policy.specific.versions == [2, 3]
    assert [tensor.name for tensor in config.input] == list(config.model_warmup[0].inputs) == ["source"]
    assert config.cc_model_filenames["9.0"] == "model.gpu.onnx"


@pytest.mark.parametrize("use_tensorrt", [False, True])
@pytest.mark.parametrize("gpu_model", [None, b"gpu"])
def test_version_config_selects_tensorrt_only_on_request_and_for_a_gpu_graph(tmp_path, gpu_model, use_tensorrt):
    style = publish_version(tmp_path, gpu_model=gpu_model)
    config = parse_config(format_version_config(style, max_batch_size=24, instance_count=1, use_tensorrt=use_tensorrt))
    accelerators = config.optimization.execution_accelerators.gpu_execution_accelerator
    assert [accelerator.name for accelerator in accelerators] == (["tensorrt"] if gpu_model and use_tensorrt else [])
    assert not any("precision_mode" in accelerator.parameters for accelerator in accelerators)
    file_names = {config.cc_model_filenames.get(capability) for capability in ("7.5", "8.9", "9.0", "10.3", "12.1")}
    assert file_names == {"model.gpu.onnx" if gpu_model else None}
