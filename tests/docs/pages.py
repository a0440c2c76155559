"""The manual's pages, as Markdown means them: examples, links and headings."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

_MARK = re.compile(r"<!--\s*(not run|needs):\s*(\S.*?)\s*-->", re.DOTALL)


@dataclass(frozen=True)
class Example:
    """A Python block, or one `isopleth` line of a shell block."""

    language: str
    text: str
    line: int
    needs: tuple[str, ...]
    """The data sets that must have been downloaded."""


def name_of(page: Path) -> str:
    return page.relative_to(ROOT).as_posix()


def examples(page: Path) -> Iterator[Example]:
    """All but those under `<!-- not run: why -->`. `<!-- needs: elnino -->` sets `needs`."""
    for before, block in pairwise([Token("start", "", 0), *_tokens(page)]):
        marks = dict(_MARK.findall(before.content)) if before.type == "html_block" else {}
        if block.type != "fence" or "not run" in marks:
            continue
        line, needs = block.map[0] + 1, tuple(marks.get("needs", "").replace(",", " ").split())
        if block.info == "python":
            yield Example("python", block.content, line, needs)
        elif block.info == "sh":
            for command in re.findall(r"(?m)^isopleth\b.*", block.content.replace("\\\n", " ")):
                yield Example("sh", command, line, needs)


def links(page: Path) -> Iterator[str]:
    """Where the page's links and pictures lead."""
    for block in _tokens(page):
        for token in block.children or ():
            if address := token.attrGet("href") or token.attrGet("src"):
                yield str(address)


def anchors(page: Path) -> Iterator[str]:
    """The anchors that GitHub gives the page's headings."""
    seen = Counter[str]()
    for opening, heading in pairwise(_tokens(page)):
        if opening.type == "heading_open":
            text = "".join(token.content for token in heading.children)
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def _tokens(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
