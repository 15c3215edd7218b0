"""ASCII glyph names for compilation. A UFO allows any name, but `post`, CFF and the feature syntax do not."""

import re
from collections.abc import Mapping
from typing import Any

from ufoLib2 import Font

from glyphfill.fonts.update import create_glyph_name

_NON_ASCII_PATTERN = re.compile(r"[^\x21-\x7e]")
# Comments, strings and include paths match as single tokens, so that a glyph name inside one is not replaced.
_FEATURE_TOKEN_PATTERN = re.compile(r"""\#.*|"[^"]*"|include\s*\([^)]*\)|[^\s,;'\[\]{}()<>=\\\#"]+""", re.ASCII)


def rename_non_ascii_glyphs(ufo: Font) -> None:
    """Rename the glyphs of `ufo` in memory, with every reference to them: 永.alt becomes uni6C38.alt."""
    used_names = {name for layer in ufo.layers for name in layer.keys()}  # noqa: SIM118
    new_names = {}
    for name in sorted(filter(_NON_ASCII_PATTERN.search, used_names)):
        new_name = _NON_ASCII_PATTERN.sub(lambda match: create_glyph_name(match[0], ()), name)
        while new_name in used_names:
            new_name += ".1"
        new_names[name] = new_name
        used_names.add(new_name)
    if not new_names:
        return
    for layer in ufo.layers:
        for name in new_names.keys() & layer.keys():
            layer.renameGlyph(name, new_names[name])
        for component in (component for glyph in layer for component in glyph.components):
            component.baseGlyph = new_names.get(component.baseGlyph, component.baseGlyph)
    ufo.groups = _replace_names(ufo.groups, new_names)
    ufo.kerning = _replace_names(ufo.kerning, new_names)
    ufo.lib = _replace_names(ufo.lib, new_names)
    ufo.features.text = _FEATURE_TOKEN_PATTERN.sub(lambda match: new_names.get(match[0], match[0]), ufo.features.text)


def _replace_names(value: Any, new_names: Mapping[str, str]) -> Any:
    match value:
        case str():
            return new_names.get(value, value)
        case Mapping():
            return {_replace_names(key, new_names): _replace_names(item, new_names) for key, item in value.items()}
        case list() | tuple():
            return type(value)(_replace_names(item, new_names) for item in value)
        case _:
            return value
