"""Re-rankers. A new one takes one file and a line in `registry.py`."""
