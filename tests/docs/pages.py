"""The README and the pages of docs/, parsed."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


class Page:
    def __init__(self, path):
        self.path, self.name = path, path.stem
        self.tokens = MarkdownIt().enable("table").parse(path.read_text())
        self._inline = [child for token in self.tokens for child in token.children or ()]

    def blocks(self, *languages):
        fences = [token for token in self.tokens if token.type == "fence"]
        return [block for block in fences if not languages or block.info in languages]

    def links(self):
        targets = (token.attrGet("href") or token.attrGet("src") for token in self._inline)
        return list(filter(None, targets))

    def anchors(self):
        """As GitHub makes them from the headings."""
        return {
            re.sub(r"[^\w\- ]", "", self.tokens[at + 1].content.lower()).replace(" ", "-")
            for at, token in enumerate(self.tokens)
            if token.type == "heading_open"
        }

    def spans(self):
        return _spans(self._inline)

    def cells(self):
        """For each cell of a table, its column's header and its spans of code."""
        for at, token in enumerate(self.tokens):
            if token.type == "thead_open":
                headers = []
            elif token.type == "th_open":
                headers.append(self.tokens[at + 1].content)
            elif token.type == "tr_open":
                columns = iter(headers)
            elif token.type == "td_open":
                yield next(columns), _spans(self.tokens[at + 1].children)

    def shell_lines(self):
        """The commands of `sh` and `console` blocks, without comments."""
        for block in self.blocks("sh", "console"):
            for line in block.content.replace("\\\n", " ").splitlines():
                if block.info == "sh" or line.startswith("$ "):
                    yield re.sub(r"(^|\s+)#.*", "", line.removeprefix("$ "))


def _spans(tokens):
    return [token.content for token in tokens if token.type == "code_inline"]


PAGES = [Page(path) for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]]
