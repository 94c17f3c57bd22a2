"""A study's tables, as polars frames and as CSV files."""
