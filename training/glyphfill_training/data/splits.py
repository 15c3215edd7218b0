"""The benchmark's characters. `TEST_CHARACTERS` are excluded from training and pretraining."""

from pathlib import Path

from glyphfill import charsets

_DATA_DIRECTORY = Path(__file__).parent
TEST_CHARACTERS = charsets.load(_DATA_DIRECTORY / "test-characters.txt")
# The benchmark's 1,000 sample characters in order, then the rest of GB 2312.
SAMPLE_CHARACTERS = "".join(
    character
    for character in charsets.deduplicate_characters(
        charsets.load(_DATA_DIRECTORY / "sample-characters.txt") + charsets.get_gb2312()
    )
    if character not in TEST_CHARACTERS
)
