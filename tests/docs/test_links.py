"""Every link between the pages leads to a file, and to a heading if it names one."""

import re

import pytest
from support.docs import read
from support.project import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("config/*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    """Return the page without its code blocks, in which # starts a comment and no heading."""
    return re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)


def anchors(page):
    """Return the anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return False
    return not anchor or anchor in anchors(target)


def relative_links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    assert [link for link in relative_links(page) if not leads_somewhere(link, page)] == []


def test_the_index_links_to_every_page():
    pages = {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}
    assert pages - set(relative_links(ROOT / "docs/README.md")) == set()
