"""Files to tables: formats, archives, folders and downloads."""
