"""Training pairs, style statistics, the base weights and the benchmark's characters."""
