"""The rule that chooses a setting, and its result as data."""
