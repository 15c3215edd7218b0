"""The outline hash of format 1 records: `hash(frozenset(points)) % 0x10000`, as 64-bit CPython 3.11 computed it.

It is implemented here because `hash` may differ on any other interpreter.
"""

import numpy as np
import uharfbuzz as hb

from glyphfill.opentype.contours import iterate_points, read_contours

_MODULUS = (1 << 61) - 1
_XXHASH_PRIME_1, _XXHASH_PRIME_2, _XXHASH_PRIME_5 = 11400714785074694791, 14029467366897019727, 2870177450012600261


def hash_outline(font: hb.Font, character: str) -> int:
    """Exact for coordinates with at most 16 fractional bits, which is all that a font can store."""
    coordinates = (
        np.array(list(set(iterate_points(read_contours(font, character)))), complex).view(float).reshape(-1, 2)
    )

    # A float hashes to its value modulo 2**61 - 1, where division by 2**16 is a bit rotation. -1 is reserved.
    magnitudes = (np.abs(coordinates) * 0x10000).astype(np.uint64)
    float_hashes = ((magnitudes << 45) & _MODULUS | magnitudes >> 16).astype(np.int64)
    float_hashes[coordinates < 0] *= -1
    float_hashes[float_hashes == -1] = -2

    tuple_hashes = np.full(len(coordinates), _XXHASH_PRIME_5, np.uint64)
    for item_hashes in float_hashes.view(np.uint64).T:
        tuple_hashes += item_hashes * _XXHASH_PRIME_2
        tuple_hashes = (tuple_hashes << 31 | tuple_hashes >> 33) * _XXHASH_PRIME_1
    tuple_hashes += 2 ^ _XXHASH_PRIME_5 ^ 3527539

    set_hash = int(np.bitwise_xor.reduce((tuple_hashes ^ 89869747 ^ tuple_hashes << 16) * 3644798167))
    set_hash ^= (len(coordinates) + 1) * 1927868237
    set_hash ^= set_hash >> 11 ^ set_hash >> 25
    return (set_hash * 69069 + 907133923) % 0x10000
