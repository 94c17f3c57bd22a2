"""Metrics. They see only lists: one row of items per user, padded with NO_ITEM."""
