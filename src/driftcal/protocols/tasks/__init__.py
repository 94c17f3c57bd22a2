"""What models, re-rankers and metrics are given, whatever the protocol."""
