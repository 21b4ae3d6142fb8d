"""The visible text of HTML."""

from lxml import etree, html

from facetry.domain.errors import TooLarge

_UNSEEN = ("head", "script", "style", "template", "noscript", "svg")
_BLOCKS = (
    *("p", "div", "br", "li", "tr", "td", "th", "dt", "dd", "pre", "blockquote", "section"),
    *("article", "header", "h1", "h2", "h3", "h4", "h5", "h6", "table", "ul", "ol", "hr"),
)


def parse_html(text: str) -> html.HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    try:
        page = html.document_fromstring(text.encode(errors="replace"), parser)
    except etree.ParserError:  # nothing but white space and comments
        return html.Element("html")
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise TooLarge("The HTML is nested too deeply to be read. Flatten it.")
    return page


def visible_text(page: html.HtmlElement) -> str:
    """A line for each block. What is not seen is removed from the tree."""
    etree.strip_elements(page, *_UNSEEN, with_tail=False)
    lines: list[list[str]] = [[]]
    for event, node in etree.iterwalk(page, events=("start", "end")):
        if node.tag in _BLOCKS:
            lines.append([])
        lines[-1].append((node.text if event == "start" else node.tail) or "")
    return "\n".join(filter(None, (" ".join("".join(line).split()) for line in lines)))
