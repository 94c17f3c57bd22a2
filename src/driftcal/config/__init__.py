"""The typed config. It checks shapes, and `driftcal.checking` checks names."""
