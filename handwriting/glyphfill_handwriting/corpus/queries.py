"""Corpus queries: from writers to samples, and from a sample to its writer."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from glyphfill.errors import InputError
from glyphfill.raster.canvas import Coverage
from glyphfill_handwriting.corpus.formats import FORMATS, open_file
from glyphfill_handwriting.corpus.index import CorpusIndex, IndexedFile
from glyphfill_handwriting.corpus.traits import CodeTable, Traits
from glyphfill_handwriting.corpus.writer_file import Entries, WriterFile, build_code_mask, decode_characters

# A code, a range such as "20-29" or a label, or several of these, of which any may match.
type TraitFilter = str | int | Iterable[str | int]


@dataclass(frozen=True, slots=True)
class Writer:
    # The file's name without its suffix, such as "hh001", or its path in the corpus if another file has that name.
    id: str
    directory: Path
    file: IndexedFile

    @property
    def path(self) -> Path:
        return self.directory / self.file.path

    @property
    def traits(self) -> Traits:
        return self.file.traits

    def open_file(self) -> WriterFile:
        return open_file(self.path)


class Sample(NamedTuple):
    writer: Writer
    character: str
    # The byte offset in the writer's file.
    offset: int

    @property
    def code_point(self) -> str:
        return f"U+{ord(self.character):04X}"

    def image(self) -> Coverage:
        """Return the sample at its stored size."""
        return self.writer.open_file().read_image(self.offset)


class Corpus:
    """The .hcl and .gnt files under a directory, or one such file. Opening it updates the index."""

    def __init__(self, path: str | Path, codes: CodeTable | None = None) -> None:
        self.path, self.codes = Path(path), codes or CodeTable()
        if not self.path.exists():
            raise InputError(f"{path} does not exist. Pass a directory of .hcl or .gnt files.")
        if not self.path.is_dir():
            open_file(self.path)  # Rejects an unknown suffix. The records are read only if the index is stale.
        self.index = CorpusIndex(self.path)
        try:
            self.index.refresh_files()
            # An error message for each unreadable file. Queries exclude these files.
            self.file_errors = self.index.list_file_errors()
            self._writers = _create_writers(self.index.directory, self.index.list_files())
            if not self._writers:
                raise InputError(self.file_errors[0] if self.file_errors else f"{path} holds no .hcl or .gnt files.")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def writers(self, *patterns: str, **traits: TraitFilter) -> list[Writer]:
        """Return the writers that match any of `patterns` ("hh001", "xx*", "test/*") and have all of `traits`.

        The traits are gender, age, occupation and education: `writers("xx*", age="20-29", education=[1, 2])`.
        """
        writers = self._match_writers(patterns) if patterns else self._writers
        for trait, requested in traits.items():
            if trait not in Traits._fields:
                raise TypeError(f"{trait!r} is not one of {', '.join(Traits._fields)}")
            choices = [requested] if isinstance(requested, str | int) else requested
            if codes := {code for choice in choices for code in self.codes.resolve_codes(trait, choice)}:
                writers = [writer for writer in writers if getattr(writer.traits, trait) in codes]
        return list(writers)

    def read_entries(self, writer: Writer) -> Entries:
        return self.index.read_entries(writer.file)

    def samples(self, characters: str | None = None, writers: Sequence[Writer] | None = None) -> Iterator[Sample]:
        """Yield the samples of `characters` by `writers`, per writer in file order. None selects all."""
        code_mask = build_code_mask(characters)
        for writer in self._writers if writers is None else writers:
            entries = self.read_entries(writer)
            yield from _iterate_samples(writer, entries[code_mask.take(entries["code"]).nonzero()])

    def find_samples_by_fingerprint(self, image: Coverage, writers: Sequence[Writer] | None = None) -> Iterator[Sample]:
        """Yield the samples whose indexed fingerprint equals that of `image`, including hash collisions."""
        fingerprints = {suffix: file_type.compute_fingerprint(image) for suffix, file_type in FORMATS.items()}
        for writer in self._writers if writers is None else writers:
            entries = self.read_entries(writer)
            fingerprint = fingerprints["." + writer.file.path.rpartition(".")[2].lower()]
            yield from _iterate_samples(writer, entries[(entries["fingerprint"] == fingerprint).nonzero()])

    def _match_writers(self, patterns: Sequence[str]) -> list[Writer]:
        names = [(path, _get_stem(path)) for path in (writer.file.path.lower() for writer in self._writers)]
        selected_indices: set[int] = set()
        for pattern in patterns:
            text = pattern.lower()
            # Literal matches take precedence, since a name can contain glob characters such as brackets.
            matched_indices = [index for index, aliases in enumerate(names) if text in aliases] or [
                index for index, (path, stem) in enumerate(names) if fnmatchcase(stem, text) or fnmatchcase(path, text)
            ]
            if not matched_indices:
                examples = ", ".join(writer.id for writer in self._writers[:3])
                raise InputError(f"No writer in {self.path} matches {pattern!r}. They have names such as {examples}.")
            selected_indices.update(matched_indices)
        return [self._writers[index] for index in sorted(selected_indices)]


def load_glyphs(samples: Iterable[Sample]) -> Coverage:
    """Return the images of `samples` at the corpus size, shaped (N, 64, 64). `samples` must not be empty."""
    samples_by_writer = groupby(samples, lambda sample: sample.writer)
    return np.concatenate(
        [
            writer.open_file().read_glyphs(np.array([sample.offset for sample in writer_samples], np.uint64))
            for writer, writer_samples in samples_by_writer
        ]
    )


def _iterate_samples(writer: Writer, entries: Entries) -> Iterator[Sample]:
    for character, offset in zip(decode_characters(entries), entries["offset"].tolist(), strict=True):
        yield Sample(writer, character, offset)


def _get_stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _create_writers(directory: Path, files: list[IndexedFile]) -> list[Writer]:
    stems = [_get_stem(file.path) for file in files]
    stem_counts = Counter(map(str.lower, stems))
    return [
        Writer(stem if stem_counts[stem.lower()] == 1 else file.path, directory, file)
        for stem, file in zip(stems, files, strict=True)
    ]
