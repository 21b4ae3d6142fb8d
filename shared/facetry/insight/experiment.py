"""Classes, a test text and the evidence, with no store and no server."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from facetry.domain.decisions import Decisions
from facetry.domain.documents import Document
from facetry.domain.errors import BadInput
from facetry.domain.paths import checked_name, fold, join_path
from facetry.domain.schema import Category, Facet, Schema
from facetry.insight.explaining.case import Case
from facetry.insight.explaining.chapters import divide
from facetry.insight.explaining.exemplars import Exemplars
from facetry.insight.explaining.explainer import Explainer
from facetry.insight.explanation import Division, Setup
from facetry.learn.learner import Example, Learner
from facetry.text.terms import read
from facetry.text.tokens import words

FACET = "class"
MAX_CLASSES = 100
_FEWEST_TEXTS, _MAX_SAMPLES = 3, 20_000
_SAMPLES, _SHORTEST_SAMPLE, _LONGEST_SAMPLE = 10, 100, 2000
"""Unless a length is given, the smallest class is cut in ten, within these numbers of words."""


class Experiment:
    def __init__(
        self, classes: Mapping[str, Sequence[Document | str]], setup: Setup | None = None
    ) -> None:
        self.setup, self.notes = setup or Setup(), list[str]()
        texts = {
            checked_name(name): [self._document(t, f"{name} {n}") for n, t in enumerate(own, 1)]
            for name, own in _checked(classes).items()
        }
        texts = self._sampled(texts)
        facet = Facet(1, FACET, exclusive=True, profile=self.setup.profile)
        categories = [Category(id, facet.id, name) for id, name in enumerate(texts, 2)]
        schema = Schema([facet, *categories])
        documents = [document for own in texts.values() for document in own]
        labels = [_filed(c, schema) for c in categories for _ in texts[c.name]]
        examples = list(map(Example, range(len(documents)), documents, labels))
        model = Learner(self.setup.style_words).fit(schema, examples)
        assert model is not None
        exemplars = Exemplars().updated(dict(enumerate(labels)), lambda _: documents)
        self._explainer = Explainer(model, schema, exemplars, documents.__getitem__)

    def about(
        self, text: Document | str, category: str | None = None, against: str | None = None
    ) -> Case:
        """The evidence for a class, by default the likeliest."""
        path = join_path([FACET] if category is None else [FACET, category])
        rival = None if against is None else join_path([against])
        case = Case.of(self._explainer, self._document(text, ""), path, rival)
        case.notes += self.notes
        return case

    def _document(self, text: Document | str, id: str) -> Document:
        document = Document(text) if isinstance(text, str) else text
        layers, id = dict(document.layers or {}), document.id or id
        for field in self.setup.layers:
            stream = (document.metadata or {}).get(field, layers.get(field))
            if not isinstance(stream, str | list):
                raise BadInput(f"{id or 'The text'} has no field {field!r} to take a layer from.")
            layers[field] = stream if isinstance(stream, str) else " ".join(map(str, stream))
        return replace(document, id=id, layers=layers or None)

    def _sampled(self, texts: dict[str, list[Document]]) -> dict[str, list[Document]]:
        sizes = {name: sum(len(words(read(d)[0])) for d in own) for name, own in texts.items()}
        if empty := [name for name, size in sizes.items() if not size]:
            raise BadInput(f"The class {empty[0]!r} has no words to learn from.")
        length = self.setup.sample_words
        if length is None:
            if min(map(len, texts.values())) >= _FEWEST_TEXTS:
                return texts
            length = min(max(min(sizes.values()) // _SAMPLES, _SHORTEST_SAMPLE), _LONGEST_SAMPLE)
        samples = {
            name: [sample for document in own for sample in _samples(document, length)]
            for name, own in texts.items()
        }
        if any(len(samples[name]) > len(texts[name]) for name in texts):
            self.notes.append(
                f"The classes' texts were cut into samples of about {length:,} words. Samples of "
                "one text resemble each other, so the expected accuracy is optimistic."
            )
        return samples


def _checked(
    classes: Mapping[str, Sequence[Document | str]],
) -> Mapping[str, Sequence[Document | str]]:
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise BadInput(f"An experiment needs 2 to {MAX_CLASSES} classes, not {len(classes):,}.")
    if len(set(map(fold, classes))) < len(classes):
        raise BadInput("Two classes have the same name, but for case or spaces. Rename one.")
    return {
        name: [own] if isinstance(own, str | Document) else own for name, own in classes.items()
    }


def _samples(document: Document, length: int) -> Iterator[Document]:
    if len(words(read(document)[0])) < 1.5 * length:
        yield document
        return
    for number, (_, part) in enumerate(divide(document, Division(words=length), _MAX_SAMPLES), 1):
        yield Document(part.text, layers=part.layers, id=f"{document.id} §{number}")


def _filed(category: Category, schema: Schema) -> Decisions:
    own = frozenset({category.id})
    return Decisions(own, own, horizons=((category.facet, schema.last_id),))
