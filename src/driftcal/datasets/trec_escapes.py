"""How an ID with white space is spelled in the TREC files that driftcal writes."""

import polars as pl

#: trec_eval splits a line at these. Other white space, such as a no-break space, is part of an ID.
SPACES = " \t\n\r\f\v"
_ESCAPES = {character: f"%{ord(character):02X}" for character in f"%{SPACES}"}


def escaped(ids: pl.Expr) -> pl.Expr:
    """Return the IDs with their white space and % spelled as in a URL."""
    return ids.str.replace_many(_ESCAPES)


def unescaped(ids: pl.Expr) -> pl.Expr:
    return ids.str.replace_many({escape: character for character, escape in _ESCAPES.items()})
