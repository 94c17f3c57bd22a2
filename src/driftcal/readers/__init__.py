"""From files to tables. Nothing here knows what a user or an item is: see `datasets` for that.

`tables.batches` is the way in. It streams the columns that a caller asks for, in these steps:

1. `download` has fetched the file beforehand, if it belongs to a named source.
2. `folders` lists the files that a path stands for, and `lakehouse` recognises Delta, Hudi and
   Iceberg tables among them.
3. `archives` lists the members of zip and tar files. Each file or member is a `part.Part`.
4. `formats` picks each part's format and reads it. `streams` opens and decompresses the part,
   `columns` matches the config's column names to the file's, and `arrow_types` converts types.
5. The caller reads the cells as text with `values`, or as numbers with `numbers`.

A polars or pandas frame is one part, which `frames` converts in step 4.

Every step may add a warning to `data_warnings`.
"""
