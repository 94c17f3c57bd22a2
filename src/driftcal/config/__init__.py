"""The typed config. Each module validates one part of it."""
