"""The gRPC contract. scripts/generate_stubs.py writes the other modules from proto/."""
