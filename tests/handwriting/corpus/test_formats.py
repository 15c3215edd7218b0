import numpy as np
import pytest

from glyphfill.errors import InputError
from glyphfill_handwriting.corpus import Handwriting, Traits, gnt, open_file, write_hcl
from glyphfill_handwriting.corpus.writer_file import MAX_LOADED_SAMPLES
from tests.handwriting.corpus.corpus_fixtures import (
    build_gnt_record,
    build_hcl_bytes,
    generate_random_image,
    has_personal_data,
)


def write_file(path, content):
    path.write_bytes(content)
    return path


def test_hcl_samples_are_rows_of_bits_in_gb2312_order(tmp_path):
    bits = np.zeros((3755, 512), np.uint8)
    bits[0, 0], bits[3754, 8 * 2 + 1] = 0b1000_0000, 0b0000_0001
    file = open_file(
        write_file(tmp_path / "hh001.HCL", build_hcl_bytes(bits=bits, gender=2, age=33, occupation=7, education=5))
    )
    assert file.traits == Traits(gender=2, age=33, occupation=7, education=5)
    assert file.characters == "啊座"
    assert np.argwhere(file.handwriting().glyphs == 255).tolist() == [[0, 0, 0], [1, 2, 15]]
    assert not file.synthetic


def test_gnt_records_preserve_size_grey_levels_and_duplicates(tmp_path):
    images = [
        generate_random_image(0, 30, 20),
        generate_random_image(1, 9, 120),
        generate_random_image(2),
        generate_random_image(3),
        generate_random_image(4),
    ]
    codes = ["永", "A", "永", "镕", b"\xff\xff"]
    file = open_file(write_file(tmp_path / "1.gnt", b"".join(map(build_gnt_record, codes, images, strict=False))))
    assert file.characters == "永A永镕" + gnt.UNLABELLED
    for offset, image in zip(file.entries["offset"].tolist(), images, strict=True):
        assert np.array_equal(file.read_image(offset), 255 - image)
    assert file.handwriting("永").glyphs.shape == (2, 64, 64)


def test_gnt_glyph_is_contrast_normalised_and_keeps_aspect_ratio(tmp_path):
    file = open_file(write_file(tmp_path / "1.gnt", build_gnt_record("一", np.full((10, 80), 200, np.uint8))))
    glyph = file.handwriting().glyphs[0]
    assert (glyph[28:36] == 255).all()
    assert np.count_nonzero(glyph) == 8 * 64


RECORD = build_gnt_record("永", generate_random_image(0))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.hcl", b"", "is empty"),
        ("a.hcl", build_hcl_bytes()[:100], "is truncated: 100 bytes"),
        ("a.hcl", build_hcl_bytes()[:-1], "is truncated: 1,923,071 bytes"),
        ("a.hcl", build_hcl_bytes() + b"\0", "too long"),
        ("a.hcl", b"\x89PNG" + build_hcl_bytes()[4:], "is not an HCL2000 file"),
        ("a.gnt", build_hcl_bytes(), "is not a CASIA"),
        ("a.gnt", RECORD + RECORD[:-1], "ends inside record 2"),
        ("a.gnt", RECORD + RECORD[:5], "ends inside record 2"),
        ("a.gnt", RECORD + bytes(20), "damaged at byte 610"),
        ("a.gnt", build_gnt_record("永", np.zeros((1, 5000), np.uint8)), "over 4,096 pixels"),
        ("a.gnt", build_gnt_record("永", np.zeros((1, 1), np.uint8)) * (MAX_LOADED_SAMPLES + 1), "per-writer files"),
        ("a.txt", RECORD, "must end in .hcl or .gnt"),
    ],
    ids=range(12),
)
def test_invalid_file_error_names_path_and_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name} .*{cause}") as raised:
        open_file(write_file(tmp_path / name, content)).handwriting()
    assert not has_personal_data(str(raised.value).encode())


def test_corrupted_gnt_files_are_read_or_rejected(tmp_path):
    generator = np.random.default_rng(0)
    shapes = [(3, 4), (0, 0), (1, 1), (5, 2)]
    valid_content = b"".join(build_gnt_record("永", np.full(shape, 9, np.uint8)) for shape in shapes)
    outcomes = set()
    for _ in range(400):
        content = np.frombuffer(valid_content, np.uint8).copy()
        content[generator.integers(len(content), size=2)] = generator.choice([0, 1, 10, 255], 2)
        content = content[generator.choice([0, 0, 22]) : generator.choice([None, None, 32, 50])]
        try:
            handwriting = open_file(write_file(tmp_path / "a.gnt", content.tobytes())).handwriting()
            assert handwriting.glyphs.shape == (len(handwriting.characters), 64, 64)
            outcomes.add("read")
        except InputError:
            outcomes.add("rejected")
    assert outcomes == {"read", "rejected"}


def test_corrupted_hcl_files_are_read_or_rejected(tmp_path):
    generator, valid_content, outcomes = np.random.default_rng(0), np.frombuffer(build_hcl_bytes(), np.uint8), set()
    for _ in range(40):
        content = valid_content.copy()
        content[generator.integers(generator.choice([8, 512, len(content)]), size=2)] = generator.integers(256, size=2)
        try:
            file = open_file(write_file(tmp_path / "a.hcl", content[: generator.choice([None, None, 3, -1])].tobytes()))
            assert file.handwriting("永").glyphs.shape == (1, 64, 64)
            outcomes.add("read")
        except InputError:
            outcomes.add("rejected")
    assert outcomes == {"read", "rejected"}


def test_a_written_copy_has_the_same_samples_and_no_personal_data(tmp_path):
    original = open_file(write_file(tmp_path / "a.hcl", build_hcl_bytes()))
    assert write_hcl(tmp_path / "b.hcl", original.handwriting(), original.traits) == 3755
    content = (tmp_path / "b.hcl").read_bytes()
    assert content[512:] == build_hcl_bytes()[512:]
    assert content[2:118] == bytes([64, 64, *[0] * 10, 1, 25, 3, *[0] * 100, 4])


def test_writing_keeps_the_first_sample_of_level_1_characters_only(tmp_path):
    glyphs = np.zeros((3, 64, 64), np.uint8)
    glyphs[0, 5], glyphs[1, 6], glyphs[2, 7] = 255, 255, 255
    assert write_hcl(tmp_path / "a.hcl", Handwriting("永永镕", glyphs), synthetic=True) == 1
    file = open_file(tmp_path / "a.hcl")
    assert file.synthetic
    assert np.array_equal(file.handwriting().glyphs, glyphs[:1])
    with pytest.raises(InputError, match="nothing to write"):
        write_hcl(tmp_path / "b.hcl", Handwriting("镕", glyphs[2:]))


def test_write_hcl_and_open_file_accept_string_paths(tmp_path):
    path = str(tmp_path / "a.hcl")
    write_hcl(path, Handwriting("永", np.full((1, 64, 64), 255, np.uint8)))
    assert open_file(path).characters == "永"


def test_write_hcl_overwrites_only_files_that_it_wrote(tmp_path):
    handwriting = Handwriting("永", np.full((1, 64, 64), 255, np.uint8))
    assert write_hcl(tmp_path / "generated.hcl", handwriting) == write_hcl(tmp_path / "generated.hcl", handwriting)
    with pytest.raises(InputError, match="did not write it"):
        write_hcl(write_file(tmp_path / "hh001.hcl", build_hcl_bytes()), handwriting)
    with pytest.raises(InputError, match="did not write it"):
        write_hcl(tmp_path / "new" / ".." / "hh001.hcl", handwriting)
    assert (tmp_path / "hh001.hcl").read_bytes() == build_hcl_bytes()
