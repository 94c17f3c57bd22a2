"""Re-rankers. A new one takes one file and one line in `registry.RERANKERS`."""
