"""Web pages: the main text, without menus, footers and comments."""

import re
import warnings
from collections.abc import Iterator

from lxml import etree

from facetry.formats.decoding import USUAL, read_text
from facetry.formats.markup import parse_html, visible_text
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, whole_file
from facetry.formats.sources import Source

with warnings.catch_warnings(action="ignore"):  # it warns about proxies, which are never used
    import trafilatura

_SHORT_PAGE = 500
"""Characters. Below this there is too little to tell the main text from the rest."""


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    declares_encoding = re.search(rb"(?i)(charset|encoding)\s*=", source.head(4096))
    page = parse_html(read_text(source, options, None if declares_encoding else USUAL))
    title = " ".join(page.findtext(".//title", "").split())
    etree.strip_elements(page, "nav", "footer", with_tail=False)
    text = visible_text(page)
    if len(text) > _SHORT_PAGE:
        text = trafilatura.extract(page, fast=True, include_comments=False) or text
    yield whole_file(source, options, text, title=title)
