from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, links, name_of


def broken_links(page):
    for link in links(page):
        address = urlsplit(link)
        target = page.parent / unquote(address.path) if address.path else page
        if address.scheme:
            continue
        anchor = unquote(address.fragment)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "data/README.md"], ids=name_of
)
def test_links_within_the_project_lead_somewhere(page):
    assert not list(broken_links(page))


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# Choosing `lam`, and why\n\n[good](#choosing-lam-and-why) [out](https://example.org)\n\n"
        "| a |\n|---|\n| [bad](page.md#gone) ![bad](gone.png) |\n"
    )
    assert list(broken_links(page)) == ["page.md#gone", "gone.png"]
