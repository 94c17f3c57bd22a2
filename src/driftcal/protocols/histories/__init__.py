"""Histories: how much of the past a model is trained on, as a weight for each row."""
