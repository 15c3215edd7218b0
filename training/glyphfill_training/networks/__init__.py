"""The network architectures and their modules."""
