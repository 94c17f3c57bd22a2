"""The references that a paper cites."""

import re
from collections.abc import Iterable
from pathlib import Path

from driftcal.components import CITE
from driftcal.reporting.latex import escape

#: The references of all built-in methods and datasets.
REFERENCES = Path(__file__).with_name("references.bib")
#: An entry runs from its @ to the next line that starts with one.
_ENTRY = re.compile(r"@\w+\s*\{\s*(?P<key>[^,\s]+)\s*,.*?(?=^\s*@|\Z)", re.DOTALL | re.MULTILINE)


def entries(bibtex: str) -> dict[str, str]:
    """Return the entries of a BibTeX text, by their keys."""
    return {match["key"]: match[0].strip() for match in _ENTRY.finditer(bibtex)}


class Bibliography:
    """Writes citations, and collects the entries that they refer to."""

    def __init__(self) -> None:
        self._built_in = entries(REFERENCES.read_text(encoding="utf-8"))
        self._cited: dict[str, str] = {}

    def cite(self, keys: Iterable[str], bibtex: str = "") -> str:
        """Return a citation of these built-in references, and of every entry in `bibtex`."""
        cited = {key: self._built_in[key] for key in keys} | entries(bibtex)
        self._cited |= cited
        return rf"~\cite{{{','.join(cited)}}}" if cited else ""

    def with_citations(self, text: str, method: object) -> str:
        """Return the text in LaTeX, with the method's references in place of each `CITE`."""
        if CITE not in text:
            return escape(text)
        # A class of the user's need have neither attribute.
        citation = self.cite(getattr(method, "cites", ()), getattr(method, "bibtex", ""))
        return citation.join(map(escape, text.split(CITE)))

    def bibtex(self) -> str:
        """Return the entries that were cited, in the order of their keys."""
        return "\n\n".join(self._cited[key] for key in sorted(self._cited)) + "\n"
