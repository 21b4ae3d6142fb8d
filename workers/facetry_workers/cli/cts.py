"""MarkLogic's classifier."""

from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from facetry.domain.errors import BadInput
from facetry_workers.cli._classic import Output, read_file, warnings_said, write_file
from facetry_workers.cli._common import AsJson, Collection
from facetry_workers.cli._reading import ReadOptions, reading

if TYPE_CHECKING:
    from facetry.classic.cts.json_form import Kind
    from facetry.text.xml import Element

app = typer.Typer()
group = typer.Typer(help="MarkLogic's classifier, XML or JSON in and out.", no_args_is_help=True)
app.add_typer(group, name="cts")

Documents = Annotated[list[Path], typer.Argument(help="Files or folders, of XML or of text.")]
Given = Annotated[
    str | None, typer.Option("--options", metavar="FILE", help="XML or JSON: a file, or the text.")
]


@group.callback()
def plain_warnings(context: typer.Context) -> None:
    context.with_resource(warnings_said())


@group.command()
@reading
def train(
    documents: Documents,
    options: ReadOptions,
    labels: Annotated[Path, typer.Option(help="A label for each document, in the same order.")],
    given: Given = None,
    output: Output = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Train an SVM for each class, and print the classifier."""
    from facetry import cts

    settings, known = _options(given, "train options"), _labels(labels)
    ids, nodes = _nodes(documents, options)
    _check_order([label.get("name", "") for label in known], ids)
    _write(cts.train(nodes, known, settings), output, as_json)


@group.command()
@reading
def classify(
    documents: Documents,
    options: ReadOptions,
    classifier: Annotated[Path, typer.Option(help="What train printed.")],
    given: Given = None,
    training: Annotated[
        list[Path] | None,
        typer.Option(help="A file or folder of training documents, for supports. May be repeated."),
    ] = None,
    output: Output = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Print a label for each document. --options also takes what thresholds printed."""
    from facetry import cts

    limits, model = _options(given, "classify options"), _read(classifier, "classifier")
    ids, nodes = _nodes(documents, options)
    labels = cts.classify(nodes, model, limits, _nodes(training or [], options)[1])
    for label, id in zip(labels, ids, strict=True):
        label.set("name", id)
    _write(labels, output, as_json)


@group.command()
def thresholds(
    computed: Annotated[Path, typer.Argument(help="What classify printed.")],
    known: Annotated[Path, typer.Argument(help="The true labels, in the same order.")],
    recall_weight: Annotated[float, typer.Option(help="0 is precision, and inf recall.")] = 1.0,
    output: Output = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Print the best threshold for each class, with its precision, recall and F."""
    from facetry import cts

    guesses, truths = _labels(computed), _labels(known)
    _check_order(*([label.get("name", "") for label in labels] for labels in (truths, guesses)))
    _write(cts.thresholds(guesses, truths, recall_weight), output, as_json)


def _nodes(paths: list[Path], options: ReadOptions) -> tuple[list[str], list["Element | str"]]:
    from facetry.formats.documents import read_documents
    from facetry.text.xml import parse_xml

    ids: list[str] = []
    nodes: list[Element | str] = []
    for record in read_documents(paths, options):
        if record.source.suffix in (".dtd", ".xsd"):  # these lie beside the documents
            continue
        if (document := record.document) is None:
            raise record.error or BadInput(record.where)
        ids.append(document.id)
        is_xml, text = document.format == "xml", document.text
        nodes.append(parse_xml(text, record.where) if is_xml else f"{document.title}\n{text}")
    return ids, nodes


def _check_order(names: list[str], ids: list[str]) -> None:
    """Labels go by position. Where their names show that this is a slip, say so."""
    named, found = ([PurePath(text).stem for text in texts] for texts in (names, ids))
    if named != found and sorted(named) == sorted(found):
        place = next(n for n, name in enumerate(named) if name != found[n])
        raise BadInput(
            f"Label {place + 1} is named {names[place]!r}, but document {place + 1} is "
            f"{ids[place]!r}. Put both in the same order. A folder is read in order of name."
        )


def _labels(path: Path) -> list["Element"]:
    from facetry.classic.cts.files import parse_labels

    return parse_labels(*read_file(path))


def _read(path: Path | str, kind: "Kind") -> "Element":
    from facetry.classic.cts.files import parse_one

    text, source = read_file(path)
    return parse_one(text, kind, source)


def _options(given: str | None, kind: "Kind") -> "Element | None":
    from facetry.classic.cts.files import parse_one

    if given and given.lstrip().startswith(("<", "{")):
        return parse_one(given, kind, "--options")
    return None if given is None else _read(given, kind)


def _write(result: "Element | list[Element]", output: Path | None, as_json: bool) -> None:
    from facetry.classic.cts import to_json
    from facetry.classic.cts.files import format_xml

    if as_json:
        data = [*map(to_json, result)] if isinstance(result, list) else to_json(result)
        write_file(output, msgspec.json.encode(data) + b"\n")
    else:
        write_file(output, format_xml(result))
