"""From raw files to events, categories and window samples."""
