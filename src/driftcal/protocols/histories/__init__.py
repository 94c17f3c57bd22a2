"""Histories: how much of the past a model is trained on. A new kind is one file here."""
