"""The stored form of a record."""

import io
import zipfile

import numpy as np
import pytest

from glyphfill.provenance.fingerprints import Fingerprinter
from glyphfill.provenance.record import (
    GlyphStatus,
    create_record,
    parse_record,
    serialize_record,
)
from glyphfill.provenance.store import RecordStore
from glyphfill.sources.library import bundled


@pytest.fixture(scope="module")
def record():
    characters_by_status = {GlyphStatus.GENERATED: "天地", GlyphStatus.REDRAWN: "永"}
    return create_record(Fingerprinter(bundled("hei").sfnt), characters_by_status, "0" * 64)


def test_unknown_members_are_ignored_and_absent_arrays_are_zero(record):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(serialize_record(record))) as source, zipfile.ZipFile(file, "w") as archive:
        for name in set(source.namelist()) - {"glyphs/vertical_advance", "font.json"}:
            archive.writestr(name, source.read(name))
        archive.writestr("glyphs/method", b"\1\2\0")
        archive.writestr("font.json", '{"units_per_em": 1000, "region": "tw"}')
    parsed = parse_record(b"glyphfill record 2\n" + file.getvalue())
    expected = record.entries.copy()
    expected["vertical_advance"] = 0
    assert np.array_equal(parsed.entries, expected)
    assert parsed.properties["region"] == "tw"


def test_corrupt_record_is_not_parsed(record):
    content = serialize_record(record)
    assert parse_record(content)
    for corrupt in (content[:-30], content[:60] + bytes(8) + content[68:], content.replace(b"record 2", b"record 3")):
        assert parse_record(corrupt) is None


def test_store_is_limited_by_size(record, tmp_path):
    contents = [serialize_record(record, bytes([index])) for index in range(3)]
    store = RecordStore(tmp_path, max_total_bytes=2 * len(contents[0]))
    for content in contents:
        store.add_record(content)
    assert len(list(store.iterate_records())) == 2
