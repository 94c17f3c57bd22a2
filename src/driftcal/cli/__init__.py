"""The `driftcal` command."""
