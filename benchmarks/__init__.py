"""Speed beside peers, with quality, in one run. docs/performance.md has the method."""
