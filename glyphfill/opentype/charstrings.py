"""Type 2 charstrings without a width, which depends on the Private DICT of the font that they are added to."""

from fontTools.cffLib.specializer import commandsToProgram, specializeCommands
from fontTools.misc.psCharStrings import T2CharString
from fontTools.pens.t2CharStringPen import T2CharStringPen


class CharstringPen(T2CharStringPen):
    """Rounds coordinates to integers, and decomposes components from `glyph_set`."""

    def __init__(self, glyph_set: object = None) -> None:
        super().__init__(None, glyph_set)

    def get_charstring(self, *, optimize_size: bool = False) -> bytes:
        commands = self._commands
        if optimize_size:
            # `getCharString` would also merge collinear segments, which changes the glyph's points.
            commands = specializeCommands(commands, generalizeFirst=False, preserveTopology=True)
        charstring = T2CharString(program=[*commandsToProgram(commands), "endchar"])
        charstring.compile()
        return bytes(charstring.bytecode)
