"""All that a study found, gathered into tables, sentences and warnings."""
