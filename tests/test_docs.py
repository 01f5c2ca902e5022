"""The docs are up to date, and their links work."""

import re

import pytest

from tests.support.reference import DOCS, up_to_date

README = DOCS.parent / "README.md"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_up_to_date_and_its_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert text == up_to_date(text), "run `make docs`"
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"`[^`\n]*`", "", text))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    listed = README.read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in listed] == []
