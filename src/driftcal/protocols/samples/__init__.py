"""Cutting a log into windows, and windows into the samples that a protocol splits."""
