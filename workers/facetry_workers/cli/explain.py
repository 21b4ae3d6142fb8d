"""`facetry explain` and `facetry experiment`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from facetry.domain.errors import BadInput, NotFound
from facetry.domain.profiles import STYLE_WORDS
from facetry_workers.cli import _explaining as shared
from facetry_workers.cli._common import AsJson, Collection, open_runtime, print_table, say
from facetry_workers.cli._reading import ReadOptions, reading
from facetry_workers.cli._reports import Report

if TYPE_CHECKING:
    from facetry.domain.documents import Document

app = typer.Typer()


@app.command()
@reading
def explain(
    options: ReadOptions,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[DOCUMENT] [PATH]",
            help="A stored document's id, and FACET/PATH. A facet alone means its likeliest.",
        ),
    ] = None,
    text: Annotated[str | None, Option(help="Explain this text, not a stored document.")] = None,
    file: Annotated[str | None, Option(help="Explain the document in this file.")] = None,
    against: shared.Against = None,
    top: shared.Top = None,
    examples: shared.Exemplify = None,
    highlight: shared.Highlight = False,
    chapters: shared.ByHeading = False,
    element: shared.ByElement = None,
    pattern: shared.ByPattern = None,
    words: shared.ByWords = None,
    report: Report = None,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """Show why the live model does or does not put a text in a category."""
    given = [*(source for source in (text, file) if source is not None), *(names or ())]
    if not 1 <= len(given) <= 2 or None not in (text, file):
        raise typer.BadParameter("Give one of DOCUMENT, --text and --file, and then a PATH.")
    division = shared.division_of(chapters, element, pattern, words)

    from facetry.formats.documents import read_texts
    from facetry.service.quality.explaining import Text, open_case

    subject: Text = given[0]
    if text is not None:
        (subject,) = (record.required() for record in read_texts([text]))
    elif file is not None:
        subject, *more = islice(_unlabelled(file, options), 2)
        if more:
            raise BadInput(f"{file} holds several documents. Import them, and explain one by id.")
    path = given[1] if len(given) > 1 else None
    case = open_case(open_runtime(), collection, subject, path, against)
    shared.Views(top, examples or (), highlight, division, report, as_json).present(case)


@app.command()
@reading
def experiment(
    options: ReadOptions,
    classes: Annotated[
        list[str], Argument(metavar="[NAME=]FILE...", help="A folder or a file for each class.")
    ],
    test: Annotated[str, Option(metavar="FILE", help="The text or texts to classify.")],
    document: Annotated[str | None, Option(metavar="ID", help="Only this one of them.")] = None,
    by_label: Annotated[
        str | None, Option(metavar="FACET", help="Take the classes from the files' labels.")
    ] = None,
    profile: Annotated[Literal["style", "topic"], Option(help="What to look at.")] = "style",
    style_words: Annotated[
        int, Option(min=1, max=5000, help="Commonest words to use.")
    ] = STYLE_WORDS,
    layer: Annotated[
        list[str] | None, Option(metavar="FIELD", help="A field with a further token layer.")
    ] = None,
    sample_words: Annotated[
        int | None, Option(min=10, help="Cut the classes' texts into samples this long.")
    ] = None,
    category: Annotated[
        str | None, Option("--class", metavar="NAME", help="Explain this, not the likeliest.")
    ] = None,
    against: shared.Against = None,
    top: shared.Top = None,
    examples: shared.Exemplify = None,
    highlight: shared.Highlight = False,
    chapters: shared.ByHeading = False,
    element: shared.ByElement = None,
    pattern: shared.ByPattern = None,
    words: shared.ByWords = None,
    report: Report = None,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """Learn classes from files, and explain which a text is closest to. Stores nothing."""
    from facetry.insight.experiment import Experiment
    from facetry.insight.explaining.expectation import likelihood
    from facetry.insight.explanation import Setup

    division = shared.division_of(chapters, element, pattern, words)
    tests = [each for each in _unlabelled(test, options) if document in (None, each.id)]
    if not tests:
        raise NotFound(f"{test} has no document {document!r}.")
    if len(tests) > 1 and (report or (not as_json and (examples or highlight or division))):
        raise BadInput(f"{test} holds {len(tests):,} documents. Choose one with --document.")
    texts = _by_label(classes, by_label, options) if by_label else _by_file(classes, options)
    learned = Experiment(texts, Setup(profile, style_words, tuple(layer or ()), sample_words))
    cases = (learned.about(each, category, against) for each in tests)
    if len(tests) == 1 or as_json:
        for case in cases:
            shared.Views(top, examples or (), highlight, division, report, as_json).present(case)
        return
    found = [case.explanation(1) for case in cases]
    rows = ([likelihood(w.confidence), w.confidence_level, w.category, w.document] for w in found)
    print_table(["Confidence", "", "Class", "Document"], rows)
    say(" ".join([found[0].summary[-1], *learned.notes, "--document ID shows the evidence."]))


def _by_file(classes: list[str], options: ReadOptions) -> dict[str, list["Document"]]:
    texts: dict[str, list[Document]] = defaultdict(list)
    for given in classes:
        name, _, source = given.partition("=")
        if not source or Path(given).exists():
            path, source = Path(given).resolve(), given
            name = path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
            if name in texts:
                raise BadInput(f"Two classes would be named {name!r}. Name them: NAME={given}")
        texts[name] += _unlabelled(source, options)
    return texts


def _by_label(files: list[str], facet: str, options: ReadOptions) -> dict[str, list["Document"]]:
    from msgspec.structs import replace

    from facetry.domain.paths import fold
    from facetry.formats.documents import read_documents

    texts, spellings = defaultdict(list), dict[str, str]()
    for record in read_documents(files, replace(options, known_facets=(facet,))):
        document = record.required()
        labels = {fold(name): paths for name, paths in (document.labels or {}).items()}
        if len(paths := labels.get(fold(facet), [])) > 1:
            raise BadInput(f"{document.id} has several labels in {facet!r}; a class takes one.")
        for path in paths:
            texts[spellings.setdefault(fold(path), path)].append(document)
    if not texts:
        raise BadInput(f"No document has a label in the facet {facet!r}.")
    return texts


def _unlabelled(source: str, options: ReadOptions) -> Iterator["Document"]:
    """At least one."""
    from msgspec.structs import replace

    from facetry.formats.documents import read_documents

    records = iter(read_documents([source], replace(options, ignore_labels=True)))
    if (first := next(records, None)) is None:
        raise BadInput(f"{source} holds no document.")
    return (record.required() for record in chain([first], records))
