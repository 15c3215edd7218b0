"""The tasks of worker processes: converting bitmaps to compiled glyphs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from glyphfill.client.glyphs import Glyph, Status
from glyphfill.fonts import CompiledGlyph, GlyphCompiler
from glyphfill.fonts.spacing import HanziSpacing
from glyphfill.raster.canvas import Placement
from glyphfill.samples.images.crops import GlyphImage
from glyphfill.styles.vectorization import VectorizationParameters, vectorize_glyphs
from glyphfill.tracing.verification import trace_images


@dataclass(frozen=True, slots=True)
class GlyphResult:
    character: str
    status: Status
    confidence: float
    # None unless the status is OK.
    glyph: CompiledGlyph | None = None


def vectorize_and_compile_glyphs(
    compiler: GlyphCompiler,
    spacing: HanziSpacing | None,
    style_placement: Placement,
    parameters: VectorizationParameters,
    glyphs: Sequence[Glyph],
) -> list[GlyphResult]:
    valid_glyphs = (
        replace(glyph, placement=compiler.convert_placement(glyph.placement))
        for glyph in glyphs
        if glyph.status is Status.OK
    )
    outlines = vectorize_glyphs(parameters, valid_glyphs)
    hanzi_placement = compiler.convert_placement(style_placement)

    def create_result(glyph: Glyph) -> GlyphResult:
        if glyph.status is not Status.OK:
            return GlyphResult(glyph.character, glyph.status, glyph.confidence)
        outline = next(outlines)
        if not len(outline.points):
            return GlyphResult(glyph.character, Status.DAMAGED, 0)
        if spacing:
            outline = spacing.respace_outline(glyph.character, outline, hanzi_placement)
        return GlyphResult(
            glyph.character, Status.OK, glyph.confidence, compiler.compile_glyph(glyph.character, outline)
        )

    return [create_result(glyph) for glyph in glyphs]


def trace_and_compile_images(
    compiler: GlyphCompiler, squareness: float, images: Sequence[tuple[str, GlyphImage]]
) -> list[GlyphResult]:
    """An outline that differs from its image is dropped, so that `FontPlan.write_font` traces and reports it."""
    traced_images = trace_images((image.render_at_native_size() for _, image in images), squareness)
    return [
        GlyphResult(character, Status.OK, 1, compiler.compile_glyph(character, traced.outline))
        if traced.matches_image
        else GlyphResult(character, Status.DAMAGED, 0)
        for (character, _), traced in zip(images, traced_images, strict=True)
    ]
