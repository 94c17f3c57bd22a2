"""Running models on tasks: tuning, evaluation, and the final recommendations."""
