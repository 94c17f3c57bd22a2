"""A study's tables, as polars frames. docs/outputs.md explains their columns.

- On the data: `description`, and under `forward` also `periods` and `drift`.
- On the results: `result_tables` and `significance`.
- On the results under `forward`: `forward_tables`, `decision` and `examples`.
- `comparison` joins the tables of several studies, and `readable` words a table for people.
- `folder` writes a study's folder `tables`, and `export` writes and reads one CSV file.
"""
