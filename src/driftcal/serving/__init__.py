"""A fitted recommender, and the files to ship."""
