"""The WOFF2 container. fontTools' writer takes minutes for a Chinese font, and has no Brotli quality parameter."""

import io
import struct

import brotli
from fontTools.ttLib.sfnt import SFNTReader
from fontTools.ttLib.woff2 import WOFF2DirectoryEntry, getKnownTagIndex

# Brotli qualities 10 and 11 compress less than 1 MB/s.
_MAX_BEST_QUALITY_BYTES = 1 << 20


def pack_woff2(sfnt: bytes) -> bytes:
    reader = SFNTReader(io.BytesIO(sfnt))
    tables = {tag: reader[tag] for tag in sorted(reader.keys())}
    directory = b""
    for tag, data in tables.items():
        entry = WOFF2DirectoryEntry()
        entry.tag, entry.flags, entry.origLength = tag, getKnownTagIndex(tag), len(data)
        entry.transformed = False
        directory += entry.toString()
    quality = 11 if len(sfnt) <= _MAX_BEST_QUALITY_BYTES else 9
    body = directory + (compressed := brotli.compress(b"".join(tables.values()), brotli.MODE_FONT, quality))
    body += bytes(-len(body) % 4)
    header = struct.Struct(">4s4sIH2xII24x")
    return header.pack(b"wOF2", sfnt[:4], header.size + len(body), len(tables), len(sfnt), len(compressed)) + body
