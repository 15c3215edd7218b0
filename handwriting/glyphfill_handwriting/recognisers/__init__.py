"""The baseline recognisers of the HCL2000 paper. `normalisation` and `features` need only NumPy and OpenCV."""
