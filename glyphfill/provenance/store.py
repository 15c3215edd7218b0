"""Copies of the records of completed fonts. A font editor may drop the embedded record."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path

import platformdirs
import uharfbuzz as hb

from glyphfill.files import stage_output
from glyphfill.provenance.record import Record, parse_record, read_outlines


@dataclass(frozen=True)
class RecordStore:
    """A directory of serialized records, which is created on the first write."""

    directory: Path
    max_record_count: int = 200
    max_total_bytes: int = 1 << 30

    def add_record(self, content: bytes) -> None:
        """Save `content`, and evict the oldest records beyond either limit. Raises `OSError` on failure."""
        self.directory.mkdir(parents=True, exist_ok=True)
        with stage_output(self.directory / f"{hashlib.sha256(content).hexdigest()[:32]}.record") as staging_path:
            staging_path.write_bytes(content)
        paths = self._list_paths()
        for index, total_bytes in enumerate(accumulate(path.stat().st_size for path in paths)):
            if index >= self.max_record_count or total_bytes > self.max_total_bytes:
                paths[index].unlink(missing_ok=True)

    def iterate_records(self) -> Iterator[Record]:
        """Yield the valid records, newest first."""
        return filter(None, map(parse_record, self._list_paths()))

    def find_outlines(self, record: Record) -> hb.Font | None:
        """The generated glyphs as they were written, from `record` or from its stored copy."""
        if record.format_version == 1:
            return None
        copies = (stored for stored in self.iterate_records() if stored.properties == record.properties)
        return next(filter(None, map(read_outlines, chain([record], copies))), None)

    def _list_paths(self) -> list[Path]:
        try:
            return sorted(self.directory.glob("*.record"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
        except OSError:
            return []


def get_default_store() -> RecordStore:
    """The store in the user's data directory."""
    return RecordStore(platformdirs.user_data_path("glyphfill", appauthor=False) / "records")
