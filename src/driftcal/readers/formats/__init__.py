"""File formats. Each is a module that says how its files are recognised, and reads them.

To add one, write a module with the four names of `registry.Format`, and list it in
`registry.FORMATS`. `parquet` is the shortest example. Folders, partitions, archives and compression
are handled before a format sees a part.
"""
