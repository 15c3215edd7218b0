"""Extracting, writing and compiling UFOs."""
