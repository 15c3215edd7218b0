"""Stores a job's compiled glyphs, so that it can resume after an interruption."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from importlib.metadata import version

import platformdirs

from glyphfill.building.results import GlyphResult
from glyphfill.client.glyphs import Status, StyleInfo
from glyphfill.fonts import CompiledGlyph, FontPlan

_STALE_AGE_S = 30 * 24 * 3600
_COLUMNS = "code_point PRIMARY KEY, confidence, advance, x_min, y_min, x_max, y_max, code, contours_xml"


class BuildCheckpoint:
    """One SQLite file for each output, style and format. It is only a cache, so I/O errors are ignored."""

    def __init__(self, plan: FontPlan, style: StyleInfo) -> None:
        self._output_digest = _compute_digest(os.fsencode(plan.output.resolve()))
        options = {
            "style": style.name,
            "style_version": style.version,
            "model_sha256": style.model_sha256,
            "curve_type": plan.compiler.curve_type.value,
            "container": plan.compiler.container.value,
            "units_per_em": plan.compiler.units_per_em,
            "spacing": plan.spacing and astuple(plan.spacing),
            "glyphfill_version": version("glyphfill"),
        }
        signature = _compute_digest(json.dumps(options).encode())
        self.path = (
            platformdirs.user_cache_path("glyphfill", appauthor=False)
            / "builds"
            / f"{self._output_digest}-{signature}.sqlite"
        )

    def read_results(self) -> list[GlyphResult]:
        """Return an earlier run's results. Delete stale checkpoints, and this output's with any other signature."""
        with suppress(OSError):
            for other_path in self.path.parent.iterdir():
                name = other_path.name
                is_superseded = name.startswith(self._output_digest) and not name.startswith(self.path.name)
                if is_superseded or other_path.stat().st_mtime < time.time() - _STALE_AGE_S:
                    other_path.unlink()
        try:
            with self._open_transaction() as database:
                rows = database.execute("SELECT * FROM glyphs").fetchall()
        except OSError, sqlite3.Error:
            self.remove_file()
            return []
        return [
            GlyphResult(
                chr(code_point),
                Status.OK,
                confidence,
                CompiledGlyph(chr(code_point), advance, (x0, y0, x1, y1), data, xml),
            )
            for code_point, confidence, advance, x0, y0, x1, y1, data, xml in rows
        ]

    def add_results(self, results: Iterable[GlyphResult]) -> None:
        # Failed characters are regenerated on resumption, as are the few punctuation marks that have an `outline`.
        rows = [
            (ord(glyph.character), result.confidence, glyph.advance, *glyph.bounds, glyph.data, glyph.contours_xml)
            for result in results
            if (glyph := result.glyph) and glyph.outline is None
        ]
        with suppress(OSError, sqlite3.Error), self._open_transaction() as database:
            database.executemany("INSERT OR REPLACE INTO glyphs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def remove_file(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    @contextmanager
    def _open_transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        database = sqlite3.connect(self.path)
        try:
            with database:
                database.execute(f"CREATE TABLE IF NOT EXISTS glyphs ({_COLUMNS})")
                yield database
        finally:
            database.close()


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
