"""`style.json`: all of a style's data except its weights."""

import hashlib
import json
from typing import Annotated, Any, Final, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from glyphfill.inference.tensor_spec import INPUT_SHAPES, RIGID_INPUT, SOURCE_INPUT
from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.sources.library import hash_bundled_source
from glyphfill.sources.registry import OWN_SOURCE_NAME, list_source_names

FORMAT_VERSION: Final = 2
_MAX_EMS = 16

type Sha256 = Annotated[str, Field(max_length=64)]
# No path separator, so the file is in the version's directory.
type FileName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$")]


def _create_field(key: str, **options: Any) -> Any:
    """A field that `style.json` stores under `key`, whatever its Python name."""
    return Field(validation_alias=key, serialization_alias=key, **options)


class _FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True)


class SourceRecord(_FrozenModel):
    """A bundled source by name, or `own` for the font file in the version's directory."""

    name: str = _create_field("name")
    sha256: str = _create_field("sha256")

    @classmethod
    def from_sfnt(cls, name: str, sfnt: bytes) -> Self:
        sha256 = hashlib.sha256(sfnt).hexdigest() if name == OWN_SOURCE_NAME else hash_bundled_source(name)
        return cls.model_validate({"name": name, "sha256": sha256})

    @field_validator("name")
    @classmethod
    def _validate_name(cls, name: str) -> str:
        if name not in (valid_names := (*list_source_names(), OWN_SOURCE_NAME)):
            raise ValueError(
                f"this release of Glyphfill has no source {name[:80]!r}, only {', '.join(valid_names)}. "
                "Upgrade to use it"
            )
        return name


class Proportions(_FrozenModel):
    """The graph's affine transform of a rigid glyph about the canvas's centre. `slant` is dx/dy, with y up."""

    width: float = _create_field("width", default=1, ge=0.1, le=2)
    height: float = _create_field("height", default=1, ge=0.1, le=2)
    slant: float = _create_field("slant", default=0, ge=-2, le=2)


class Manifest(_FrozenModel):
    """Unknown keys are ignored. A new field needs a default that describes the versions stored without it."""

    # `create_version_files` sets the next three fields.
    format_version: Literal[1, 2] = _create_field("format_version", default=1)
    # Of model.onnx alone. Responses carry `compute_content_sha256()`.
    model_sha256: Sha256 = _create_field("model_sha256", default="")
    # Of each file that format 2 adds to a version, by name.
    file_sha256: dict[FileName, Sha256] = _create_field("file_sha256", default={})
    # The input tensors of this version's graphs.
    inputs: tuple[str, ...] = _create_field("inputs", default=(SOURCE_INPUT, RIGID_INPUT))
    # Each character comes from the first of these that has it.
    sources: tuple[SourceRecord, ...] = _create_field("sources", min_length=1)
    placement: Placement = _create_field("placement")
    proportions: Proportions = _create_field("proportions", default=Proportions())
    # The fraction of the samples' near-horizontal and near-vertical edge length that is exactly axis-aligned.
    squareness: float = _create_field("squareness", default=0, ge=0, le=1)
    # The 75th percentile, over the samples, of a sample's blob count divided by its source glyph's.
    blob_ratio: float = _create_field("pieces_ratio", default=1, ge=1)
    sample_characters: str = _create_field("sample_characters")
    recipe: dict[str, str | int | float] = _create_field("recipe", default={})
    validation: dict[str, float] = _create_field("validation", default={})

    def compute_content_sha256(self) -> str:
        """Hash every field that affects a glyph. The hashes of the graphs and the sources are among them."""
        # Without the defaults, a new field leaves the hash of a stored version unchanged.
        content = self.model_dump(mode="json", exclude={"recipe", "validation"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    @field_validator("sources")
    @classmethod
    def _validate_source_count(cls, sources: tuple[SourceRecord, ...]) -> tuple[SourceRecord, ...]:
        if len(sources) > (max_count := len(list_source_names()) + 1):
            raise ValueError(f"it has {len(sources)} entries, and the limit is {max_count}")
        return sources

    @field_validator("inputs")
    @classmethod
    def _validate_inputs(cls, inputs: tuple[str, ...]) -> tuple[str, ...]:
        if unknown_inputs := set(inputs) - INPUT_SHAPES.keys():
            raise ValueError(f"this release of Glyphfill has no input {min(unknown_inputs)[:80]!r}. Upgrade to use it")
        if SOURCE_INPUT not in inputs:
            raise ValueError(f"{SOURCE_INPUT!r} is missing")
        return inputs

    @field_validator("format_version", mode="before")
    @classmethod
    def _validate_format_version(cls, version: object) -> object:
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(f"a later release of Glyphfill wrote format {version}. Upgrade to use it")
        return version

    @field_validator("placement")
    @classmethod
    def _validate_placement(cls, placement: Placement) -> Placement:
        em, canvas_size = placement.units_per_em, CANVAS_SIZE * placement.units_per_pixel
        if not (16 <= em <= 16384 and 0.1 * em <= canvas_size <= _MAX_EMS * em):
            raise ValueError("units_per_em or units_per_pixel is out of range")
        if placement.advance < 0 or max(abs(placement.left), abs(placement.top), placement.advance) > _MAX_EMS * em:
            raise ValueError("left, top or advance is far outside the em square")
        return placement
