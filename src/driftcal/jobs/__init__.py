"""What the rules need besides their files: settings, staleness, resources and messages."""
