"""The gRPC service that generates glyphs."""
