"""SKOS, in any RDF syntax. Nothing that a file refers to is ever fetched."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import pyoxigraph as rdf
from lxml import etree

from facetry.domain.concepts import Concept
from facetry.domain.errors import BadInput
from facetry.formats.decoding import UNICODE, read_text
from facetry.formats.options import ReadOptions
from facetry.formats.sources import Source
from facetry.text.xml import parse_xml

SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_OWL = "http://www.w3.org/2002/07/owl#"
_DCT = "http://purl.org/dc/terms/"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
_BASE = "https://vocabulary.invalid/"
"""For relative URIs in a file without a base. The file's own place would differ by edition."""

SYNTAXES = {
    "ttl": rdf.RdfFormat.TURTLE,
    "rdf": rdf.RdfFormat.RDF_XML,
    "nt": rdf.RdfFormat.N_TRIPLES,
    "jsonld": rdf.RdfFormat.JSON_LD,
}

Properties = dict[str, list[Any]]


def read_concepts(source: Source, options: ReadOptions, syntax: str) -> list[Concept]:
    if syntax == "rdf":
        data = etree.tostring(parse_xml(source.read()), encoding="utf-8")
    else:
        data = read_text(source, options, UNICODE).encode()
    graph: dict[str, Properties] = defaultdict(lambda: defaultdict(list))
    try:
        for triple in rdf.parse(data, SYNTAXES[syntax], base_iri=_BASE, lenient=True):
            graph[_key(triple.subject)][triple.predicate.value].append(triple.object)
    except SyntaxError as error:
        raise BadInput(f"It is not valid {SYNTAXES[syntax].name}: {error.msg}") from None
    concepts = {key: _concept(key, graph) for key in list(graph) if _is_concept(graph[key])}
    for key in concepts:
        for child in map(_key, graph[key][SKOS + "narrower"]):
            if child in concepts and (broader := concepts[child].broader) is not None:
                broader.append(key)
        for old in map(_key, graph[key][_DCT + "replaces"]):
            if old in concepts:
                concepts[old].replaced_by.append(key)
    if not concepts:
        raise BadInput("It holds no skos:Concept.")
    return list(concepts.values())


def _key(node: Any) -> str:
    return str(node.value if isinstance(node, rdf.NamedNode) else node)


def _is_concept(properties: Properties) -> bool:
    """Thesauri often give their own class instead, above all to deprecated concepts."""
    types = set(map(_key, properties[_TYPE]))
    if types & {SKOS + "ConceptScheme", SKOS + "Collection", SKOS + "OrderedCollection"}:
        return False
    links = (SKOS + "broader", SKOS + "narrower", SKOS + "inScheme", SKOS + "topConceptOf")
    is_named = properties[SKOS + "prefLabel"] or (_is_deprecated(properties) and properties[_LABEL])
    is_linked = any(properties[link] for link in (*links, _DCT + "isReplacedBy"))
    return SKOS + "Concept" in types or bool(is_named and is_linked)


def _is_deprecated(properties: Properties) -> bool:
    return any(
        value.lower() in ("true", "1") for _, value in _literals(properties[_OWL + "deprecated"])
    )


def _literals(nodes: Iterable[Any]) -> Iterator[tuple[str, str]]:
    for node in nodes:
        if isinstance(node, rdf.Literal) and (text := " ".join(node.value.split())):
            yield (node.language or "").lower(), text


def _concept(key: str, graph: dict[str, Properties]) -> Concept:
    own = graph[key]

    def labels(name: str) -> list[tuple[str, str]]:
        extended = (form for n in own[_XL + name] for form in graph[_key(n)][_XL + "literalForm"])
        return list(_literals([*own[SKOS + name], *extended]))

    notes = _literals([*own[SKOS + "definition"], *own[SKOS + "scopeNote"]])
    return Concept(
        key,
        uri=None if key.startswith("_:") else key,
        names=dict(reversed(labels("prefLabel") or list(_literals(own[_LABEL])))),
        other_names=[name for _, name in labels("altLabel") + labels("hiddenLabel")],
        descriptions=dict(reversed(list(notes))),
        notation=next((text for _, text in _literals(own[SKOS + "notation"])), None),
        broader=list(map(_key, own[SKOS + "broader"])),
        deprecated=_is_deprecated(own),
        replaced_by=list(map(_key, own[_DCT + "isReplacedBy"])),
    )


def write_concepts(
    concepts: Sequence[Concept], file: IO[bytes], syntax: str, scheme: str, title: str
) -> None:
    """A concept without a URI gets one below the scheme's."""
    try:
        nodes = {c.key: rdf.NamedNode(c.uri or scheme + c.key) for c in concepts}
        top = rdf.NamedNode(scheme)
        triples = [
            rdf.Triple(top, rdf.NamedNode(_TYPE), rdf.NamedNode(SKOS + "ConceptScheme")),
            rdf.Triple(top, rdf.NamedNode(SKOS + "prefLabel"), rdf.Literal(title)),
        ]
        triples += (
            rdf.Triple(nodes[concept.key], rdf.NamedNode(predicate), value)
            for concept in concepts
            for predicate, value in _statements(concept, nodes, top)
        )
    except ValueError as error:
        raise BadInput(f"A URI or a language tag is not valid in RDF: {error}") from None
    prefixes = {"skos": SKOS, "owl": _OWL, "dct": _DCT}
    rdf.serialize(triples, file, SYNTAXES[syntax], prefixes=prefixes)


def _statements(
    concept: Concept, nodes: dict[str, rdf.NamedNode], scheme: rdf.NamedNode
) -> Iterator[tuple[str, rdf.NamedNode | rdf.Literal]]:
    yield _TYPE, rdf.NamedNode(SKOS + "Concept")
    yield SKOS + "inScheme", scheme
    tagged = {name for language, name in concept.names.items() if language}
    for language, name in concept.names.items():
        if language or name not in tagged:
            yield SKOS + "prefLabel", rdf.Literal(name, language=language or None)
    yield from ((SKOS + "altLabel", rdf.Literal(name)) for name in concept.other_names)
    yield from ((SKOS + "definition", rdf.Literal(text)) for text in concept.descriptions.values())
    if concept.notation:
        yield SKOS + "notation", rdf.Literal(concept.notation)
    yield from ((SKOS + "broader", nodes[key]) for key in concept.broader or ())
    if concept.deprecated:
        yield _OWL + "deprecated", rdf.Literal(True)
    elif not concept.broader:
        yield SKOS + "topConceptOf", scheme
    yield from ((_DCT + "isReplacedBy", nodes[key]) for key in concept.replaced_by)
