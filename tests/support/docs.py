"""The pages of the docs, and the examples in them."""

import re
from typing import NamedTuple

from support.project import ROOT

_CODE_BLOCK = re.compile(r"(.*?)^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


class Example(NamedTuple):
    #: The prose between the previous example and this one.
    introduction: str
    language: str
    code: str


def read(page):
    """Return the text of a page, given its path from the root of the repository."""
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    """Return all of the page's code blocks, in order."""
    return [Example(*parts) for parts in _CODE_BLOCK.findall(read(page))]


def blocks(page, language):
    """Return the code of the page's blocks in that language, in order."""
    return [example.code for example in examples(page) if example.language == language]
