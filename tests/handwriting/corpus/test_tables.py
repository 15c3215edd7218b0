import csv
import io
import json

import pytest

from glyphfill.errors import InputError
from glyphfill_handwriting.corpus import CodeTable
from glyphfill_handwriting.corpus.tables import Table


def load_code_table(tmp_path, content):
    (tmp_path / "codes.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return CodeTable.load_csv(tmp_path / "codes.csv")


@pytest.mark.parametrize(
    "text",
    [
        'field,code,label\nage,20-21,"青年, 20s"\ngender,1,女\n',
        "\ufeffOur codes;;\r\n\r\nLabel;Field;Code\r\n青年, 20s;Age;20 – 21\r\n;;\r\n 女 ;gender;01",
        "field\tcode\tlabel\tnote\rage\t20~21\t青年, 20s\rgender\t１\t女\tguessed\r",
    ],
)
def test_code_table_parses_all_csv_dialects(tmp_path, text):
    assert load_code_table(tmp_path, text).labels == {
        ("age", 20): "青年, 20s",
        ("age", 21): "青年, 20s",
        ("gender", 1): "女",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("age,1,young", "needs a header"),
        ("field,code,label\n", "has no codes"),
        ("field,code,label\nname,1,x", "line 2: the field 'name'"),
        ("field,code,label\nage,05-Jan,x", "line 2: '05-Jan' is not a code"),
        ("field,code,label\nage,256,x", "not a code"),
        ("field,code,label\nage,1", "label is empty"),
        ("field,code,label\nage,1,young, very", "Quote the label"),
        ("field,code,label\nage,1-5,a\nage,5,b", "line 3: age 5 already"),
        ("field,code,label\ngender,1,男".encode("gbk"), "not UTF-8"),
    ],
)
def test_invalid_code_table_error_names_line_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load_code_table(tmp_path, content)


def format_table(rows, output_format):
    Table(("text", "number"), rows).write_stream(stream := io.StringIO(), output_format)
    return stream.getvalue()


def test_csv_escapes_formulas():
    rows = [("=1+1", -1), (" @SUM(A1)", None), ('a,"b"\nc', 2)]
    assert list(csv.reader(io.StringIO(format_table(rows, "csv"))))[1:] == [
        ["'=1+1", "-1"],
        ["' @SUM(A1)", ""],
        ['a,"b"\nc', "2"],
    ]


def test_json_preserves_values():
    assert json.loads(format_table([("=永", None)], "json")) == [{"text": "=永", "number": None}]
    assert json.loads(format_table([], "json")) == []


def test_table_aligns_hanzi_and_escapes_control_codes():
    assert format_table([("永永永永", 1), ("\x1b[2J", None)], "table").splitlines() == [
        "text      number",
        "永永永永  1",
        "\\x1b[2J   -",
    ]
