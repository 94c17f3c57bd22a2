"""Metrics, which turn lists into numbers. A new one is a class, and a line in `registry.py`."""
