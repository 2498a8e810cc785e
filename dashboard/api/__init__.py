"""The Python API. Each command that computes is one of these functions."""
