"""Markdown: the words, without the markup and the addresses of links."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from facetry.formats.decoding import read_text
from facetry.formats.markup import parse_html, visible_text
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, whole_file
from facetry.formats.sources import Source

_FRONT_MATTER = re.compile(r"\s*--- *\n(\w[\w-]*:.*?\n)--- *\n", re.DOTALL)
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE | re.IGNORECASE)
_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    text, title = read_text(source, options), ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = named[1].strip().strip("\"'") if (named := _TITLE.search(front[1])) else ""
    page = parse_html(_MARKDOWN.render(text))
    if not title and (heading := page.find("body/h1")) is not None:
        title = heading.text_content().strip()
        heading.clear(keep_tail=True)
    yield whole_file(source, options, visible_text(page), title=title)
