"""From per-user values to tables, tests of significance and the verdict."""
