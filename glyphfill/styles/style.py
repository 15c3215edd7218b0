"""One version of a style: its files, its sources and the placement of its glyphs."""

import codecs
import hashlib
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

import pydantic

from glyphfill.errors import BrokenStyleError, InputError
from glyphfill.files import read_limited
from glyphfill.inference.tensor_spec import GPU_MODEL_FILE, MODEL_FILE
from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.raster.rasterizer import MAX_FONT_BYTES
from glyphfill.sources.library import Source, SourceGlyph, bundled, hash_bundled_source
from glyphfill.sources.registry import OWN_SOURCE_NAME
from glyphfill.styles.manifest import FORMAT_VERSION, Manifest, SourceRecord

MANIFEST_FILE = "style.json"
OWN_SOURCE_FILE = "source.otf"
MAX_MANIFEST_BYTES = 1 << 20
# Both graphs must fit in one gRPC message to Triton, which is limited to 2 GB.
MAX_MODEL_BYTES = 1000 << 20


class AbstractStyle(ABC):
    """A version's manifest, graphs and sources, wherever they are stored. It implements `inference.backend.Model`."""

    def __init__(self, name: str, version: int) -> None:
        self.name, self.version = name, version
        self._sources: dict[str, Source] = {}
        try:
            self.manifest = Manifest.model_validate_json(
                self._read_file(MANIFEST_FILE, MAX_MANIFEST_BYTES).removeprefix(codecs.BOM_UTF8)
            )
        except pydantic.ValidationError as error:
            first_error = error.errors()[0]
            field = ".".join(map(str, first_error["loc"])) or "top level"
            raise self.create_broken_style_error(
                f"{MANIFEST_FILE} is not valid ({field}: {first_error['msg'].removeprefix('Value error, ')})"
            ) from error
        self.input_names = self.manifest.inputs
        self.has_gpu_model = GPU_MODEL_FILE in self.manifest.file_sha256
        # The `model_sha256` of a response.
        self.content_sha256 = self.manifest.compute_content_sha256()
        self.cache_key = f"{name}/{version}/{self.content_sha256}"

    def read_model(self, *, gpu: bool = False) -> bytes:
        """Return the graph for a CPU or a GPU, verified against the manifest. Format 1 has one graph for both."""
        return self.read_verified_file(GPU_MODEL_FILE if gpu and self.has_gpu_model else MODEL_FILE)

    def read_verified_file(self, file_name: str) -> bytes:
        """Return a file that the manifest lists. Use these bytes: the path may refer to another file afterwards."""
        content = self._read_file(file_name, MAX_MODEL_BYTES)
        expected_sha256 = (self.manifest.file_sha256 | {MODEL_FILE: self.manifest.model_sha256})[file_name]
        if hashlib.sha256(content).hexdigest() != expected_sha256:
            raise self.create_broken_style_error(f"{file_name} is not the file that {MANIFEST_FILE} describes")
        return content

    def verify_files(self) -> None:
        """Check every file and source against the manifest, so that all backends accept the same versions."""
        for file_name in (MODEL_FILE, *self.manifest.file_sha256):
            self.read_verified_file(file_name)
        for record in self.manifest.sources:
            if record.name == OWN_SOURCE_NAME:
                self._load_source(record)
            else:
                self._verify_bundled_source(record)

    def render_source_glyph(self, character: str) -> SourceGlyph | None:
        """Return the graph's input for `character`, or None if no source has it. A source loads on first use."""
        for record in self.manifest.sources:
            if glyph := self._load_source(record).draw(character):
                return glyph
        return None

    def compute_placement(self, glyph: SourceGlyph) -> Placement:
        """Return the placement, in the user's font, of the glyph that is generated from `glyph`."""
        hanzi_placement = self.manifest.placement
        if not glyph.rigid:
            return hanzi_placement
        proportions = self.manifest.proportions
        glyph_placement, source_placement = glyph.placement, glyph.hanzi_placement
        scale = hanzi_placement.units_per_pixel / glyph_placement.units_per_pixel
        half_size = CANVAS_SIZE / 2 * hanzi_placement.units_per_pixel
        # The graph's transform fixes the canvas's centre, so that point is mapped to the user's font.
        x, y = glyph_placement.left * scale + half_size, glyph_placement.top * scale - half_size
        if glyph_placement.advance == source_placement.advance:
            # Full-width glyphs keep their position within the hanzi's square.
            x, y = x - (source_placement.left * scale + half_size), y - (source_placement.top * scale - half_size)
            x, y = x * proportions.width + y * proportions.height * proportions.slant, y * proportions.height
            return replace(hanzi_placement, left=hanzi_placement.left + x, top=hanzi_placement.top + y)
        # Other glyphs stay on the baseline, and are sheared about the hanzi's mid-height like hanzi.
        y *= proportions.height
        x = x * proportions.width + (y - (hanzi_placement.top - half_size)) * proportions.slant
        return replace(
            hanzi_placement,
            left=x - half_size,
            top=y + half_size,
            advance=glyph_placement.advance * scale * proportions.width,
        )

    def create_broken_style_error(self, cause: str) -> BrokenStyleError:
        return BrokenStyleError(f"Version {self.version} of the style {self.name!r} is damaged: {cause}.")

    def _load_source(self, record: SourceRecord) -> Source:
        if record.name not in self._sources:
            if record.name == OWN_SOURCE_NAME:
                sfnt = self._read_file(OWN_SOURCE_FILE, MAX_FONT_BYTES)
                if SourceRecord.from_sfnt(OWN_SOURCE_NAME, sfnt) != record:
                    raise self.create_broken_style_error(f"{OWN_SOURCE_FILE} is not the font that it was trained on")
                self._sources[record.name] = Source(sfnt)
            else:
                self._verify_bundled_source(record)
                self._sources[record.name] = bundled(record.name)
        return self._sources[record.name]

    def _verify_bundled_source(self, record: SourceRecord) -> None:
        if record.sha256 != hash_bundled_source(record.name):
            raise self.create_broken_style_error(
                f"the bundled source {record.name!r} is not the font that it was trained on. "
                "Reinstall Glyphfill, or train the style again"
            )

    @abstractmethod
    def _read_file(self, file_name: str, max_bytes: int) -> bytes: ...


class Style(AbstractStyle):
    """A version in a repository."""

    def __init__(self, name: str, version: int, directory: Path) -> None:
        self.directory = directory
        super().__init__(name, version)
        self.model_path = directory / MODEL_FILE
        self.gpu_model_path = directory / GPU_MODEL_FILE if self.has_gpu_model else None

    def _read_file(self, file_name: str, max_bytes: int) -> bytes:
        # Callers of the service see these messages, so they contain no path.
        try:
            return read_limited(self.directory / file_name, max_bytes, file_name)
        except InputError as error:
            raise self.create_broken_style_error(f"{file_name} is over {max_bytes >> 20} MB, the limit") from error
        except OSError as error:
            raise self.create_broken_style_error(f"{file_name} cannot be read ({error.strerror})") from error


class InMemoryStyle(AbstractStyle):
    """An unpublished style. The arguments are those of `create_version_files`."""

    def __init__(
        self, model: bytes, manifest: Manifest, own_source: bytes | None = None, *, gpu_model: bytes | None = None
    ) -> None:
        self._files = create_version_files(model, manifest, own_source, gpu_model)
        super().__init__("unpublished", 0)

    def create_broken_style_error(self, cause: str) -> BrokenStyleError:
        return BrokenStyleError(f"The unpublished style is invalid: {cause}.")

    def _read_file(self, file_name: str, max_bytes: int) -> bytes:
        if file_name not in self._files:
            raise self.create_broken_style_error(f"{file_name} is missing")
        return self._files[file_name]


def create_version_files(
    model: bytes, manifest: Manifest, own_source: bytes | None, gpu_model: bytes | None
) -> dict[str, bytes]:
    """Return a version's files by name, setting the format and the file hashes of `manifest`.

    `model` is the graph for CPUs. Without `gpu_model`, GPUs run it too.
    """
    added_files = {} if gpu_model is None else {GPU_MODEL_FILE: gpu_model}
    manifest = manifest.model_copy(
        update={
            "format_version": FORMAT_VERSION,
            "model_sha256": hashlib.sha256(model).hexdigest(),
            "file_sha256": {key: hashlib.sha256(content).hexdigest() for key, content in added_files.items()},
        }
    )
    files = {MODEL_FILE: model, MANIFEST_FILE: f"{manifest.model_dump_json(indent=2)}\n".encode(), **added_files}
    if own_source:
        files[OWN_SOURCE_FILE] = own_source
    return files
