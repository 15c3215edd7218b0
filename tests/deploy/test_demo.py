import numpy as np
from fontTools.ttLib import TTFont
from PIL import ImageColor

from demo import specimen
from glyphfill.charsets import get_gb2312
from tests.resources import ROOT, require_system_font

SAMPLE_FONT_PATH = ROOT / "demo/sample.ttf"


def test_sample_and_specimen_characters_are_in_demo_charset():
    sample_characters = set(map(chr, TTFont(SAMPLE_FONT_PATH).getBestCmap()))
    specimen_characters = set("".join((specimen.HEADLINE, *specimen.VERSE, *specimen.PROSE)).replace(" ", ""))
    assert len(sample_characters) == 100
    assert sample_characters | specimen_characters <= set(get_gb2312())


def test_specimen_colours_samples_and_generated_glyphs_differently():
    pixels = np.asarray(
        specimen.draw_specimen(SAMPLE_FONT_PATH, require_system_font("truetype/arphic-gkai00mp/gkai00mp.ttf"))
    )
    sample_mask, generated_mask = (
        (pixels == ImageColor.getrgb(colour)).all(2) for colour in (specimen.SAMPLE_COLOUR, specimen.GENERATED_COLOUR)
    )
    sample_panel = np.s_[:, : specimen.WIDTH // 3]
    text_panel = np.s_[:, specimen.WIDTH // 3 + 2 * specimen.MARGIN + 20 :]
    assert sample_mask[sample_panel].any()
    assert not generated_mask[sample_panel].any()
    assert 0 < sample_mask[text_panel].sum() < generated_mask[text_panel].sum()
