"""Running text for the proof."""

from glyphfill.charsets import get_gb2312, is_hanzi

# Zhu Ziqing, "Moonlight over the Lotus Pond" (1927), and Tao Yuanming, "The Peach Blossom Spring".
_PASSAGES = (
    "这几天心里颇不宁静。今晚在院子里坐着乘凉，忽然想起日日走过的荷塘，在这满月的光里，总该另有一番样子吧。"
    "月亮渐渐地升高了，墙外马路上孩子们的欢笑，已经听不见了。沿着荷塘，是一条曲折的小煤屑路。"
    "这是一条幽僻的路；白天也少人走，夜晚更加寂寞。荷塘四面，长着许多树。路的一旁，是些杨柳，和一些不知道名字的树。",
    "晉太元中，武陵人捕魚為業。緣溪行，忘路之遠近。忽逢桃花林，夾岸數百步，中無雜樹，芳草鮮美，落英繽紛。"
    "漁人甚異之，復前行，欲窮其林。林盡水源，便得一山，山有小口，彷彿若有光。便捨船，從口入。"
    "初極狹，纔通人。復行數十步，豁然開朗。土地平曠，屋舍儼然，有良田美池桑竹之屬。",
)
_MIN_PRESENT_FRACTION = 0.9
_FALLBACK_TEXT_LENGTH, _PAIR_COUNT = 150, 18


def select_running_text(characters: str) -> str:
    """Return a passage that consists mostly of `characters`, or else an evenly spaced subset of them."""
    present_characters = set(characters)
    for passage in _PASSAGES:
        hanzi = [character for character in passage if is_hanzi(character)]
        if sum(character in present_characters for character in hanzi) >= _MIN_PRESENT_FRACTION * len(hanzi):
            # A hanzi-only font often relies on a fallback font for punctuation.
            return "".join(c if c in present_characters or is_hanzi(c) else " " for c in passage)
    return _subsample_hanzi(characters, _FALLBACK_TEXT_LENGTH) or characters[:_FALLBACK_TEXT_LENGTH]


def interleave_hanzi(sample_characters: str, generated_characters: str) -> str:
    """Alternate sample and generated hanzi, since a passage contains few of the samples."""
    common_characters = set(get_gb2312())
    common_generated = (
        "".join(character for character in generated_characters if character in common_characters)
        or generated_characters
    )
    samples, generated = (_subsample_hanzi(text, _PAIR_COUNT) for text in (sample_characters, common_generated))
    return "".join(map("".join, zip(samples, generated, strict=False)))


def _subsample_hanzi(characters: str, count: int) -> str:
    hanzi = "".join(filter(is_hanzi, characters))
    return hanzi[:: max(len(hanzi) // count, 1)][:count]
