"""All that a study found, gathered into tables, sentences and warnings.

`study` is the entry. It hands over to `forward` or to `holdout`, which both build on `common`.
"""
