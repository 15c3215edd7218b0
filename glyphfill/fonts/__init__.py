"""Planning and writing the completed font."""

from glyphfill.fonts.glyph_compiler import CompiledGlyph, GlyphCompiler
from glyphfill.fonts.plan import FontPlan, WrittenFont, plan_font

__all__ = ["CompiledGlyph", "FontPlan", "GlyphCompiler", "WrittenFont", "plan_font"]
