"""The `GlyphSource` interface and its implementations: the gRPC client and the in-process generator."""
