"""The quality benchmark, and the experiments of the published method."""
