"""Numerical building blocks: compiled kernels, vector types, products and top-k."""
