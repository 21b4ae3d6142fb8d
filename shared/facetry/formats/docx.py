"""Word documents: paragraphs, tables, text boxes and notes, with tracked changes accepted."""

import re
from collections.abc import Iterator

from lxml import etree

from facetry.domain.errors import BadInput
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, whole_file
from facetry.formats.sources import Source, open_zip
from facetry.text.xml import Element, local_name, parse_xml

_BODY = re.compile(r"word/document\d*\.xml")
_AROUND = re.compile(r"word/(footnotes|endnotes|header\d*|footer\d*)\.xml")
_MARKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# A fallback repeats a text box for older readers; `tabs` defines tab stops.
_UNREAD = ("{*}Fallback", "{*}moveFrom", "{*}del", "{*}tabs")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    with open_zip(source) as archive:
        names = sorted(archive.namelist())
        if not any(map(_BODY.fullmatch, names)):
            raise BadInput("It is a zip archive, but not a Word document.")
        parts = [*filter(_BODY.fullmatch, names), *filter(_AROUND.fullmatch, names)]
        texts = [_text(parse_xml(archive.read(part), part)) for part in parts]
    if not any(texts):
        raise BadInput("The document holds no text. If it holds scans, run OCR on it first.")
    yield whole_file(source, options, "\n\n".join(dict.fromkeys(filter(None, texts))))


def _text(part: Element) -> str:
    etree.strip_elements(part, *_UNREAD)
    nodes = part.iter("{*}t", *(f"{{*}}{name}" for name in _MARKS))
    text = "".join(_MARKS.get(local_name(node)) or node.text or "" for node in nodes)
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))
