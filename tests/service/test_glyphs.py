import io
import random
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from PIL import Image

from glyphfill.charsets import LATIN, get_gb2312, get_gbk
from glyphfill.raster.canvas import EM_SQUARE, to_ink
from glyphfill.styles.repository import Repository
from glyphfill.v1 import glyph_service_pb2 as pb
from tests.service.toy_styles import collect_bitmaps, compute_expected_bitmaps, compute_expected_coverage


def test_reflection_client_generates_with_default_fields(server):
    pool = DescriptorPool(ProtoReflectionDescriptorDatabase(server.channel))
    method = pool.FindServiceByName("glyphfill.v1.GlyphService").methods_by_name["GenerateGlyphs"]
    request = GetMessageClass(method.input_type)(style="shifted", codepoints=map(ord, "永和永"))
    serialized = server.channel.unary_unary("/glyphfill.v1.GlyphService/GenerateGlyphs")(request.SerializeToString())
    response = GetMessageClass(method.output_type).FromString(serialized)
    assert [(chr(g.codepoint), g.width, g.height) for g in response.glyphs] == [(c, 128, 128) for c in "永和永"]
    assert collect_bitmaps(response) == compute_expected_bitmaps("永和永", shift=2)
    assert (response.version, response.placement.top) == (1, EM_SQUARE.top)


def test_png_and_coverage_encode_same_glyph(server):
    (png,) = collect_bitmaps(server.generate_glyphs("plain", "永", encoding=pb.ENCODING_PNG))
    (coverage,) = collect_bitmaps(server.generate_glyphs("plain", "永", encoding=pb.ENCODING_COVERAGE))
    assert coverage == compute_expected_coverage("永").tobytes()
    assert np.array_equal(
        np.asarray(Image.open(io.BytesIO(png)).convert("L")) == 0, to_ink(compute_expected_coverage("永"))
    )


def test_cache_key_includes_threshold(server):
    bitmaps = [
        collect_bitmaps(server.generate_glyphs("plain", "岁", threshold=threshold)) for threshold in (0, 0.25, 0.75)
    ]
    assert bitmaps == [compute_expected_bitmaps("岁", threshold=threshold) for threshold in (0, 0.25, 0.75)]
    assert bitmaps[0] != bitmaps[1] != bitmaps[2]


def test_each_glyph_has_its_own_status(server):
    response = server.generate_glyphs("plain", "永😀 \0\U0010ffff和")
    expected_statuses = [pb.GLYPH_STATUS_OK, *[pb.GLYPH_STATUS_UNSUPPORTED] * 4, pb.GLYPH_STATUS_OK]
    assert [glyph.status for glyph in response.glyphs] == expected_statuses
    first_bitmap, last_bitmap = compute_expected_bitmaps("永和")
    assert collect_bitmaps(response) == [first_bitmap, b"", b"", b"", b"", last_bitmap]
    (damaged_glyph,) = server.generate_glyphs("low-agreement", "永").glyphs
    assert damaged_glyph.status == pb.GLYPH_STATUS_DAMAGED
    assert damaged_glyph.confidence < 0.1 < response.glyphs[0].confidence


def test_latin_has_its_own_placement(server, repository):
    hanzi, letter = server.generate_glyphs("plain", "永i").glyphs
    style = Repository(repository).open_style("plain")
    assert not hanzi.HasField("placement")
    assert letter.placement.advance == style.compute_placement(style.render_source_glyph("i")).advance < 500


@pytest.mark.parametrize("encoding", pb.Encoding.values())
def test_maximum_response_fits_default_message_limit(server, encoding):
    limits = server.stub.GetInfo(pb.GetInfoRequest()).limits
    max_glyph_count = limits.max_coverage_glyphs if encoding == pb.ENCODING_COVERAGE else limits.max_glyphs
    # Latin glyphs are the largest, since each has its own placement.
    response = server.generate_glyphs("plain", (LATIN * 20)[:max_glyph_count], encoding=encoding)
    assert (len(response.glyphs), limits.max_glyphs) == (max_glyph_count, 1024)
    with pytest.raises(grpc.RpcError) as error_info:
        server.generate_glyphs("plain", "永" * (max_glyph_count + 1), encoding=encoding)
    assert error_info.value.code() == StatusCode.INVALID_ARGUMENT


def test_stream_of_over_65535_glyphs_is_complete_and_ordered(server):
    text = (get_gb2312()[:99] + "😀") * 656
    expected = [*compute_expected_bitmaps(text[:99]), b""]
    glyphs = ((chr(g.codepoint), g.bitmap) for response in server.stream_glyphs("plain", text) for g in response.glyphs)
    assert all(glyph == (text[i], expected[i % 100]) for i, glyph in zip(range(len(text)), glyphs, strict=True))


def test_concurrent_calls_get_their_own_glyphs(server):
    def check_random_call(seed):
        rng = random.Random(seed)
        style, shift = rng.choice([("plain", 0), ("shifted", 2)])
        text, threshold = rng.choices(get_gbk()[-200:], k=rng.choice([1, 3, 40])), rng.choice([0.25, 0.5])
        if rng.random() < 0.2:
            server.start_call(style, text, threshold=threshold).cancel()
        response = server.generate_glyphs(style, text, threshold=threshold)
        return collect_bitmaps(response) == compute_expected_bitmaps(text, shift, threshold)

    with ThreadPoolExecutor(16) as executor:
        assert all(executor.map(check_random_call, range(150)))


def test_backends_agree_on_trained_style(embedded_server, triton_server):
    def generate_pixels(server):
        response = server.generate_glyphs("demo", get_gb2312()[::400] + "Agあ，", encoding=pb.ENCODING_COVERAGE)
        return np.frombuffer(b"".join(collect_bitmaps(response)), np.uint8)

    embedded, triton = map(generate_pixels, (embedded_server, triton_server))
    assert 0.03 < to_ink(embedded).mean() < 0.5
    assert (to_ink(embedded) != to_ink(triton)).mean() < 1e-4


INVALID_REQUESTS = {
    "empty": ({"codepoints": []}, StatusCode.INVALID_ARGUMENT),
    "oversized": ({"codepoints": [0x6C38] * 200_000}, StatusCode.INVALID_ARGUMENT),
    "surrogate": ({"codepoints": [0x6C38, 0xD800]}, StatusCode.INVALID_ARGUMENT),
    "beyond Unicode": ({"codepoints": [0x110000]}, StatusCode.INVALID_ARGUMENT),
    "NaN threshold": ({"threshold": float("nan")}, StatusCode.INVALID_ARGUMENT),
    "threshold above 1": ({"threshold": 128}, StatusCode.INVALID_ARGUMENT),
    "unknown encoding": ({"encoding": 9}, StatusCode.INVALID_ARGUMENT),
    "no style": ({"style": ""}, StatusCode.INVALID_ARGUMENT),
    "slash": ({"style": "plain/1"}, StatusCode.INVALID_ARGUMENT),
    "dots": ({"style": ".."}, StatusCode.INVALID_ARGUMENT),
    "long style": ({"style": "a" * 100_000}, StatusCode.INVALID_ARGUMENT),
    "style too long for a directory name": ({"style": "𠂇" * 64}, StatusCode.NOT_FOUND),
    "unknown style": ({"style": "missing"}, StatusCode.NOT_FOUND),
    "unknown version": ({"version": 7}, StatusCode.NOT_FOUND),
}


@pytest.mark.parametrize("case", INVALID_REQUESTS)
def test_invalid_request_gets_expected_status(server, case):
    invalid_fields, expected_code = INVALID_REQUESTS[case]
    fields = {"style": "plain", "codepoints": [0x6C38]} | invalid_fields
    assert server.stub.GenerateGlyphs.future(pb.GenerateGlyphsRequest(**fields)).code() == expected_code
    assert server.stub.StreamGlyphs(pb.StreamGlyphsRequest(**fields)).code() == expected_code


def test_corrupted_requests_succeed_or_get_client_error_status(embedded_server):
    call = embedded_server.channel.unary_unary("/glyphfill.v1.GlyphService/GenerateGlyphs")
    valid_request = pb.GenerateGlyphsRequest(
        style="plain", codepoints=[65, 0x6C38], threshold=0.4, encoding=2, version=1
    )
    rng, codes = random.Random(0), set()
    for _ in range(200):
        request = bytearray(valid_request.SerializeToString())
        request[rng.randrange(len(request))] = rng.randrange(256)
        codes.add(call.future(bytes(request)).code())
    assert codes == {StatusCode.OK, StatusCode.INVALID_ARGUMENT, StatusCode.NOT_FOUND}


def test_info_reports_backend(server, backend):
    assert server.stub.GetInfo(pb.GetInfoRequest()).backend == backend
    assert server.is_serving() and server.is_serving("glyphfill.v1.GlyphService")
