"""Corpus files built byte by byte from the published layouts, and fixtures that the corpus tests share."""

import struct

import numpy as np
import pytest

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.sources.library import DATA_DIRECTORY
from glyphfill_handwriting.corpus.synthetic import create_synthetic_corpus
from tests.resources import require_system_font

WRITER_NAME, WRITER_ADDRESS = "某某人", "某市某路一号 SECRET STREET"
SMALL_CHARSET = get_gb2312_level_1()[::50]


def generate_random_bits(seed):
    return np.random.default_rng(seed).integers(0, 256, (3755, 512), np.uint8)


def build_hcl_bytes(seed=0, gender=1, age=25, occupation=3, education=4, bits=None):
    header = bytearray(512)
    header[2:4] = 64, 64
    header[4:14] = WRITER_NAME.encode("gbk").ljust(10, b"\0")
    header[14:17] = gender, age, occupation
    header[17:117] = WRITER_ADDRESS.encode("gbk").ljust(100, b"\0")
    header[117] = education
    return bytes(header) + (generate_random_bits(seed) if bits is None else bits).tobytes()


def build_gnt_record(code, image):
    code = code.encode("gbk").ljust(2, b"\0") if isinstance(code, str) else code
    height, width = image.shape
    return struct.pack("<I2sHH", 10 + width * height, code, width, height) + image.tobytes()


def generate_random_image(seed, height=30, width=20):
    image = np.random.default_rng(seed).integers(0, 256, (height - 2, width - 2), np.uint8)
    return np.pad(image, 1, constant_values=255)


def has_personal_data(content):
    personal_strings = (WRITER_NAME, WRITER_ADDRESS[:6], "SECRET")
    return any(
        personal_string.encode(encoding) in content
        for personal_string in personal_strings
        for encoding in ("gbk", "utf-8", "utf-16-le")
    )


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def corpus_directory(tmp_path):
    """A corpus of three HCL2000 writers and one CASIA writer."""
    directory = tmp_path / "corpus"
    (directory / "casia").mkdir(parents=True)
    (directory / "hh001.hcl").write_bytes(build_hcl_bytes(1, gender=1, age=19, occupation=3, education=2))
    (directory / "hh002.hcl").write_bytes(build_hcl_bytes(2, gender=2, age=25, occupation=9, education=5))
    (directory / "xx001.hcl").write_bytes(build_hcl_bytes(3, gender=2, age=61, occupation=9, education=2))
    records = (build_gnt_record(character, generate_random_image(seed)) for seed, character in enumerate("永啊永="))
    (directory / "casia/1001-c.gnt").write_bytes(b"".join(records))
    return directory


@pytest.fixture(scope="session")
def synthetic_corpus_directory(tmp_path_factory):
    """A synthetic corpus that is shared between tests, which must not modify it."""
    directory = tmp_path_factory.getbasetemp() / "synthetic-corpus"
    if not directory.exists():
        test_font = require_system_font("truetype/arphic-gkai00mp/gkai00mp.ttf")
        create_synthetic_corpus(
            directory,
            [DATA_DIRECTORY / "kai.woff2"],
            [test_font],
            train_writer_count=8,
            test_writer_count=4,
            characters=SMALL_CHARSET,
        )
    return directory
