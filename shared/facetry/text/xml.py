"""XML as text: the one safe parser, and terms that know the element they stand in."""

from collections.abc import Iterator

from lxml import etree

from facetry.domain.errors import BadInput, TooLarge
from facetry.text.tokens import words

Element = etree._Element

# Terms repeat the element's name, so a long one would multiply the size of the document.
_NAME_LENGTH_IN_TERMS = 64


def parse_xml(data: bytes | str, source: str = "") -> Element:
    """The root element. Nothing but `data` is read: no DTD, no external entity, no network.

    Bytes follow their own encoding declaration. `source` names the file in messages, and is
    kept as the tree's URL.
    """
    parser = etree.XMLParser(
        encoding="utf-8" if isinstance(data, str) else None,
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        huge_tree=True,  # allows long texts; libxml2 still limits nesting and entity expansion
        remove_comments=True,
        remove_pis=True,
    )
    if isinstance(data, str):
        data = data.encode(errors="surrogatepass")
    # Blank lines before the declaration are common in pasted XML, and change no meaning.
    body = data.lstrip()
    try:
        return etree.fromstring(body, parser, base_url=source or None)
    except etree.XMLSyntaxError as error:
        line = (error.lineno or 1) + data.count(b"\n", 0, len(data) - len(body))
        raise _refusal(error, f"{source}, line {line}" if source else f"Line {line}") from None


def _refusal(error: etree.XMLSyntaxError, where: str) -> BadInput:
    reason = error.msg.rpartition(", line ")[0].strip() or error.msg
    if "amplification" in reason:
        return TooLarge(f"{where}: the XML's entities expand too far. Write the text out instead.")
    if "depth" in reason:
        return TooLarge(f"{where}: the XML is nested too deeply. Flatten it.")
    if reason.startswith("Entity ") and reason.endswith("not defined"):
        reason += ". External entities and DTDs are never loaded, so write the text out"
    return BadInput(f"{where}: not well-formed XML: {reason}.")


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def text_runs(root: Element) -> Iterator[tuple[Element, str]]:
    """Each stretch of text between two tags, in document order, with the element that holds it."""
    for event, node in etree.iterwalk(root, events=("start", "end", "comment", "pi")):
        if event == "start":
            holder, text = node, node.text if isinstance(node.tag, str) else None
        elif node is not root and (parent := node.getparent()) is not None:
            holder, text = parent, node.tail
        else:
            continue
        if text and not text.isspace():
            yield holder, text


def text_and_terms(xml: str) -> tuple[str, list[str]]:
    """The plain text, a line per run, and each word with its element's name: `<title>hamlet`."""
    lines: list[str] = []
    terms: list[str] = []
    for element, text in text_runs(parse_xml(xml)):
        lines.append(text.strip())
        tag = f"<{local_name(element)[:_NAME_LENGTH_IN_TERMS].lower()}>"
        terms += [tag + word for word in words(text)]
    return "\n".join(lines), terms
