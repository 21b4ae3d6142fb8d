"""The text layer of a PDF."""

from collections.abc import Iterator
from contextlib import closing
from threading import Lock

import pypdfium2

from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.limits import MAX_TEXT_BYTES
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, whole_file
from facetry.formats.sources import Source

_PDFIUM = Lock()
"""PDFium cannot be used from two threads at once."""
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
# PDFium marks a hyphen that only ends a line with U+FFFE or U+0002.
_TIDY = str.maketrans("", "", "\ufffe\x02\r")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    data = source.read()
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            pages = list(_page_texts(pdf))
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise BadInput("The PDF is encrypted. Save it again without a password.") from None
        raise BadInput(f"It is damaged, or not a PDF: {error}") from None
    if not any(pages):
        raise BadInput("The PDF holds no text: it is scanned or blank. Run OCR on it first.")
    if not all(pages):
        source.note(f"{pages.count('')} of {len(pages)} pages hold no text, and may be scans.")
    yield whole_file(source, options, "\n\n".join(filter(None, pages)))


def _page_texts(pdf: pypdfium2.PdfDocument) -> Iterator[str]:
    size = 0
    for page in pdf:
        with closing(page), closing(page.get_textpage()) as layer:
            text = layer.get_text_range().translate(_TIDY).strip()
        size += len(text)
        if size > MAX_TEXT_BYTES:
            raise TooLarge(f"Its text is over the limit of {MAX_TEXT_BYTES // 2**20} MB. Split it.")
        yield text
