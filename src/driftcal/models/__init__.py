"""Recommenders. A new one takes one file and one line in `registry.MODELS`."""
