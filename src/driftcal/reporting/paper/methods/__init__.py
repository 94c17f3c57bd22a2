"""The paragraph on methods of a paper, written from a study's config and tables."""
