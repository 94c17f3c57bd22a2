"""A study's report, which is one HTML file."""
