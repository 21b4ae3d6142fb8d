"""E-mail, one message or an mbox of them. The subject is the title; attachments are not read."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import Any

from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.limits import MAX_BODY_BYTES
from facetry.formats.decoding import encoding_of
from facetry.formats.markup import parse_html, visible_text
from facetry.formats.options import ReadOptions
from facetry.formats.records import Record, record
from facetry.formats.sources import Source

_BOM = b"\xef\xbb\xbf"
_ENVELOPE = re.compile(rb"From \S+ .*\d:\d\d")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(source: Source, options: ReadOptions) -> Iterator[Record]:
    if source.head(1024).removeprefix(_BOM).lstrip().startswith(b"From "):
        for line, data in _mailbox(source):
            yield record(source, f"{source.name}:{line}", options, _document, data, None, options)
    else:
        data = source.read(MAX_BODY_BYTES).removeprefix(_BOM).lstrip()
        yield record(source, source.name, options, _document, data, source.id, options)


def _mailbox(source: Source) -> Iterator[tuple[int, bytes]]:
    start, message = 1, bytearray()
    with source.open() as file:
        for number, line in enumerate(iter(lambda: file.readline(2**20), b""), 1):
            if number == 1 or _ENVELOPE.match(line[:200]):
                if message.strip():
                    yield start, _ESCAPED_FROM.sub(rb"\1", message)
                start, message = number, bytearray()
            else:
                message += line
            if len(message) > MAX_BODY_BYTES:
                raise TooLarge(f"The message on line {start} is over {MAX_BODY_BYTES // 2**20} MB.")
    if message.strip():
        yield start, _ESCAPED_FROM.sub(rb"\1", message)


def _document(data: bytes, id: str | None, options: ReadOptions) -> dict[str, Any]:
    message = message_from_bytes(data, policy=policy.default)
    if not message.keys():
        raise BadInput("It has no headers, so it is not an e-mail. Try --format text.")
    if message.get_content_type() in _ENCRYPTED:
        raise BadInput("The message is encrypted. Save it again decrypted.")
    headers = {name: value for name in ("from", "to", "date") if (value := _header(message, name))}
    return {
        "id": id or _header(message, "message-id").strip("<>") or None,
        "title": _header(message, "subject"),
        "text": (_body(message, "plain", options) or _body(message, "html", options)),
        "metadata": headers,
    }


def _header(message: EmailMessage, name: str) -> str:
    try:
        return " ".join(str(message.get(name, "")).split())
    except (ValueError, IndexError, AttributeError, TypeError):  # the parser, on malformed ones
        return ""


def _body(message: EmailMessage, kind: str, options: ReadOptions) -> str:
    part = message.get_body((kind,))
    if part is None:
        return ""
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return ""
    declared = part.get_content_charset("us-ascii")
    charset = options.encoding or (encoding_of(data) if declared == "us-ascii" else declared)
    try:
        text = data.decode(charset, "replace")
    except (LookupError, ValueError):
        raise BadInput(f"Its character set {charset!r} is unknown. Name an --encoding.") from None
    return visible_text(parse_html(text)) if kind == "html" else text.replace("\r\n", "\n").strip()
