"""The bundled sources. To add one, put its WOFF2 file in `data/` and add an entry to `REGISTERED_SOURCES`."""

from dataclasses import dataclass

from glyphfill.errors import InputError

# The shape of the base's source embedding. It does not depend on the number of sources.
SOURCE_EMBEDDING_ROW_COUNT = 3
# In a manifest, the name of the user's own font. No bundled source may have it.
OWN_SOURCE_NAME = "own"


@dataclass(frozen=True, slots=True)
class RegisteredSource:
    file_name: str
    # Below `SOURCE_EMBEDDING_ROW_COUNT`. A source that the base was not pretrained on uses the most similar one's row.
    embedding_row: int


# Subsets of Noto Serif SC, Noto Sans SC and LXGW WenKai. They have every named character set, except one hanzi in kai.
REGISTERED_SOURCES = {
    "song": RegisteredSource("song.woff2", embedding_row=0),
    "hei": RegisteredSource("hei.woff2", embedding_row=1),
    "kai": RegisteredSource("kai.woff2", embedding_row=2),
}


def list_source_names() -> tuple[str, ...]:
    """Return the names of the bundled sources, in the order of registration."""
    return tuple(REGISTERED_SOURCES)


def get_registered_source(name: str) -> RegisteredSource:
    if name not in REGISTERED_SOURCES:
        raise InputError(f"{name!r:.80} is not a bundled source. Use one of {', '.join(REGISTERED_SOURCES)}.")
    return REGISTERED_SOURCES[name]
