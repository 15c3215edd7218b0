"""The limits of the gRPC contract."""

# These keep a response under gRPC's default limit of 4 MiB.
MAX_GLYPHS = 1024
MAX_COVERAGE_GLYPHS = 250
# Exceeds the number of hanzi in Unicode.
MAX_STREAM_GLYPHS = 1 << 17
MAX_VERSION = (1 << 32) - 1
