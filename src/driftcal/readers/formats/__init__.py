"""File formats. Each module has `header` and `batches`, and `data.tables` picks one for a file."""
