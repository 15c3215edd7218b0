"""A specimen image of the completed font, rendered from the font file."""

from pathlib import Path

from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from glyphfill.charsets import get_gb2312, is_hanzi

WIDTH, HEIGHT, MARGIN = 1800, 860, 64
BACKGROUND_COLOUR, PANEL_COLOUR, SEPARATOR_COLOUR, CAPTION_COLOUR = "#fbf8f2", "#f4ebdd", "#e6dccb", "#776e62"
SAMPLE_COLOUR, GENERATED_COLOUR = "#c2371f", "#1d2128"

# Zhang Ruoxu, "Spring, River, Flower, Moon, Night", and the opening of the Thousand Character Classic.
HEADLINE = "春江花月夜"
VERSE = ("春江潮水连海平 海上明月共潮生", "江畔何人初见月 江月何年初照人")
PROSE = (
    "天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往秋收冬藏",
    "闰余成岁律吕调阳云腾致雨露结为霜金生丽水玉出昆冈",
    "剑号巨阙珠称夜光果珍李柰菜重芥姜海咸河淡鳞潜羽翔",
)


class _Page:
    def __init__(self, font_path: Path, sample_characters: str) -> None:
        self.image = Image.new("RGB", (WIDTH, HEIGHT), BACKGROUND_COLOUR)
        self.draw = ImageDraw.Draw(self.image)
        self.font_path, self.sample_characters = font_path, sample_characters

    def draw_label(self, x: int, baseline: int, text: str, colour: str, size: int) -> None:
        # Supersampled, since hinting makes the letter spacing uneven.
        face = ImageFont.load_default(size * 4)
        oversampled = Image.new("L", (round(face.getlength(text)) + size, size * 8))
        ImageDraw.Draw(oversampled).text((0, size * 4), text, 255, face, "ls")
        self.draw.bitmap((x, baseline - size), oversampled.reduce(4), colour)

    def draw_row(self, left: float, top: float, width: float, text: str, glyph_scale: float) -> float:
        """Draw `text` in square cells across `width`, at `glyph_scale` of the cell size. Return the cell size."""
        cell_size = width / len(text)
        face = ImageFont.truetype(self.font_path, cell_size * glyph_scale)
        for index, character in enumerate(text):
            colour = SAMPLE_COLOUR if character in self.sample_characters else GENERATED_COLOUR
            centre = (left + (index + 0.5) * cell_size, top + cell_size / 2)
            self.draw.text(centre, character.strip(), colour, face, "mm")
        return cell_size


def _read_hanzi(font_path: Path) -> str:
    return "".join(filter(is_hanzi, map(chr, TTFont(font_path).getBestCmap())))


def draw_specimen(sample_path: Path, completed_path: Path) -> Image.Image:
    sample_characters = _read_hanzi(sample_path)
    page = _Page(completed_path, sample_characters)
    top, grid_size = 128, 620

    page.draw.rectangle((0, 0, grid_size + 2 * MARGIN, HEIGHT), PANEL_COLOUR)
    page.draw_label(MARGIN, 96, f"You draw {len(sample_characters)}", SAMPLE_COLOUR, 40)
    for row in range(10):
        page.draw_row(MARGIN, top + row * grid_size / 10, grid_size, sample_characters[row * 10 : row * 10 + 10], 0.84)
    page.draw_label(MARGIN, HEIGHT - 52, "ZCOOL KuaiLe, cut to these characters", CAPTION_COLOUR, 24)

    left = grid_size + 3 * MARGIN
    width = WIDTH - MARGIN - left
    page.draw_label(
        left,
        96,
        f"Glyphfill draws the other {len(_read_hanzi(completed_path)) - len(sample_characters):,}",
        GENERATED_COLOUR,
        40,
    )
    y = top + page.draw_row(left, top, width, HEADLINE, 0.94) + 12
    # The last block is a strided subset of GB 2312, so it includes rare characters.
    strided_characters = "".join(c for c in get_gb2312()[40::139] if c not in sample_characters)
    for lines, leading in ((VERSE, 1.2), (PROSE, 1.22), ((strided_characters[:24], strided_characters[24:48]), 1.22)):
        page.draw.line((left, y, left + width, y), SEPARATOR_COLOUR, 2)
        y += 12
        for line in lines:
            y += page.draw_row(left, y + 4, width, line, 0.96) * leading
        y += 8
    page.draw_label(left, HEIGHT - 52, "Red is drawn. Black is generated, and not retouched.", CAPTION_COLOUR, 24)
    return page.image
