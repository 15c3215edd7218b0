"""One static instance of a variable font."""

from pathlib import Path

import uharfbuzz as hb
from fontTools.ttLib import TTFont

from glyphfill.errors import InputError
from glyphfill.opentype.parsing import ParseError, compile_font, parse_font, parse_table, wrap_parser_errors

_REGULAR_LOCATION = {"wght": 400.0, "wdth": 100.0, "ital": 0.0, "slnt": 0.0}


def create_static_instance(path: Path, sfnt: bytes, requested_instance: str | None) -> tuple[bytes, str | None]:
    """The font at a named instance or a location such as `wght=500`, and a note that names it. Regular by default."""
    font = parse_font(sfnt, lazy=True)
    if "fvar" not in font:
        if requested_instance:
            raise InputError(
                f"{path} is not a variable font, so it has no instance {requested_instance!r}. Omit --instance."
            )
        return sfnt, None
    subfamily, location = _resolve_instance(path, font, requested_instance)
    # HarfBuzz takes seconds for a CJK font, whereas fontTools.varLib.instancer takes minutes.
    face, subset_input = hb.Face(sfnt), hb.SubsetInput()
    subset_input.keep_everything()
    subset_input.flags |= hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.DOWNGRADE_CFF2
    with wrap_parser_errors():
        for tag, value in location.items():
            subset_input.pin_axis_location(face, tag, value)
        static_face = subset_input.subset(face)
    static_font = parse_font(static_face.blob.data, lazy=True, recalcBBoxes=False)
    _set_subfamily(static_font, subfamily)
    _restore_average_width(font, static_font)
    location_text = ", ".join(f"{tag}={value:g}" for tag, value in location.items())
    return (
        compile_font(static_font),
        f'{path.name} is variable. Using "{subfamily}" ({location_text}); the completed font is static.',
    )


def _resolve_instance(path: Path, font: TTFont, requested_instance: str | None) -> tuple[str, dict[str, float]]:
    fvar, names = parse_table(font, "fvar"), parse_table(font, "name")
    axes = {axis.axisTag: axis for axis in fvar.axes}
    locations_by_name = {names.getDebugName(i.subfamilyNameID) or "": i.coordinates for i in fvar.instances}
    for name, location in locations_by_name.items():
        if _normalise_name(name) == _normalise_name(requested_instance or "Regular"):
            return name, location
    location = {
        tag: min(max(_REGULAR_LOCATION.get(tag, a.defaultValue), a.minValue), a.maxValue) for tag, a in axes.items()
    }
    if requested_instance and _normalise_name(requested_instance) != "regular":
        try:
            requested_location = {
                tag.strip(): float(value) for tag, value in (pair.split("=") for pair in requested_instance.split(","))
            }
        except ValueError:
            requested_location = {}
        if not requested_location or not all(
            t in axes and axes[t].minValue <= v <= axes[t].maxValue for t, v in requested_location.items()
        ):
            ranges = ",".join(f"{tag}={axis.minValue:g}..{axis.maxValue:g}" for tag, axis in axes.items())
            choices = ", ".join([*(f'"{name}"' for name in locations_by_name), f"a location within {ranges}"])
            raise InputError(f"{path} has no instance {requested_instance!r}. Choose with --instance: {choices}.")
        location |= requested_location
    return next(
        (name for name, named_location in locations_by_name.items() if named_location == location), "Regular"
    ), location


def _normalise_name(name: str) -> str:
    return name.replace(" ", "").casefold()


def _restore_average_width(variable_font: TTFont, static_font: TTFont) -> None:
    """HarfBuzz recomputes `xAvgCharWidth`, but in a monospaced font it is the cell width and not the average."""
    if "OS/2" in variable_font:
        with wrap_parser_errors():
            stated_width = variable_font["OS/2"].xAvgCharWidth
            average_width = variable_font["OS/2"].recalcAvgCharWidth(variable_font)
        if abs(stated_width - average_width) > 1:
            parse_table(static_font, "OS/2").xAvgCharWidth = stated_width


def _set_subfamily(font: TTFont, subfamily: str) -> None:
    names = parse_table(font, "name")
    if (family := names.getBestFamilyName()) is None:
        raise ParseError("the name table has no family name")
    for name_id, text in ((16, family), (17, subfamily)):
        names.removeNames(nameID=name_id)
        names.setName(text, name_id, 3, 1, 0x409)
    if "Bold" in subfamily.split():
        head, os2 = parse_table(font, "head"), parse_table(font, "OS/2")
        head.macStyle |= 1
        os2.fsSelection = os2.fsSelection & ~0x40 | 0x20
    # STAT describes the other instances.
    if "STAT" in font:
        del font["STAT"]
