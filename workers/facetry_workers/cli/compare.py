"""`facetry compare` and `facetry stem`."""

import sys
from itertools import islice
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from facetry.domain.errors import BadInput
from facetry_workers.cli._common import AsJson, Collection, print_json, print_table, say, show
from facetry_workers.cli._reading import ReadOptions, reading
from facetry_workers.cli._reports import Report, write_file

if TYPE_CHECKING:
    from facetry.insight.compare import Comparison

app = typer.Typer()

_MOST_IN_TABLES = 20


@app.command()
@reading
def compare(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Files or folders.")],
    options: ReadOptions,
    terms: Annotated[
        Literal["words", "pairs", "triplets"], Option(help="What is counted.")
    ] = "words",
    idf: Annotated[bool, Option(help="Weigh terms by how few documents have them.")] = True,
    stem: Annotated[bool, Option(help="Reduce English words to their stems.")] = False,
    clusters: Annotated[int | None, Option(help="Stop at this many. Default: 2.")] = None,
    threshold: Annotated[float | None, Option(help="Merge nothing further apart.")] = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="Give up after this.")] = 60,
    report: Report = None,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """Compare documents with each other, and cluster them. Stores nothing."""
    from facetry.insight.compare import CompareOptions, compare

    try:
        chosen = CompareOptions(
            terms=terms,
            idf=idf,
            stem=stem,
            clusters=clusters,
            threshold=threshold,
            time_limit_seconds=time_limit,
        )
    except BadInput as error:
        raise typer.BadParameter(str(error)) from None
    texts = _texts_by_id(files, options)
    comparison = compare(list(texts), list(texts.values()), chosen)
    for warning in comparison.warnings:
        say(f"Warning: {warning}")
    if report:
        from facetry.insight.compare_report import comparison_report

        write_file(report, comparison_report(comparison, list(texts.values())))
    if as_json:
        print_json(comparison.as_json())
    else:
        _print_tables(comparison)


@app.command()
def stem(
    words: Annotated[list[str], Argument(metavar="WORD...")],
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """Show what `compare --stem` makes of English words, by Porter's algorithm."""
    from facetry.domain.fields import checked_text
    from facetry.insight.compare import stems

    found = [(checked_text(word, "WORD"), " ".join(stems(word))) for word in words]
    if as_json:
        print_json(dict(found))
    else:
        show("\n".join(f"{word}\t{stemmed}" for word, stemmed in found))


def _texts_by_id(files: list[str], options: ReadOptions) -> dict[str, str]:
    from facetry.formats.documents import read_documents
    from facetry.formats.records import located
    from facetry.insight.compare import MAX_DOCUMENTS
    from facetry.text.xml import text_and_terms

    texts: dict[str, str] = {}
    notes: dict[str, dict[str, None]] = {}
    for record in islice(read_documents(files, options), MAX_DOCUMENTS + 1):
        document = record.required()
        try:
            text = text_and_terms(document.text)[0] if document.format == "xml" else document.text
        except BadInput as error:
            raise located(record.where, error) from None
        # Copies are worth finding, so a repeated id is told apart by its position.
        id = document.id
        while id in texts:
            id = f"{id} #{len(texts) + 1}"
        texts[id] = f"{document.title}\n{text}"
        notes[record.source.name] = record.source.notes
    for name, remarks in notes.items():
        for remark in remarks:
            say(f"{name}: {remark}")
    return texts


def _print_tables(comparison: "Comparison") -> None:
    from facetry.insight.compare import listed

    def members(documents: list[int]) -> str:
        return listed(comparison.named(documents))

    ids, most = comparison.ids, _MOST_IN_TABLES
    if len(ids) <= most:
        _print_distances(comparison)
    else:
        say(f"--json and --report have the distances, and more than {most} merges and clusters.")
    if steps := list(enumerate(comparison.merges, 1))[-most:]:
        rows = (
            [n, merge.distance, members(merge.left), members(merge.right)] for n, merge in steps
        )
        print_table(["Step", "Distance", "Group", "Merged with"], rows, "Merges")
    largest = sorted(enumerate(comparison.clusters, 1), key=lambda pair: -len(pair[1]))[:most]
    rows = ([n, len(cluster), members(cluster)] for n, cluster in sorted(largest))
    print_table(["Cluster", "Size", "Documents"], rows, f"Clusters: {len(comparison.clusters)}")


def _print_distances(comparison: "Comparison") -> None:
    """In blocks that fit. Names come last, or right-to-left ones would turn the numbers round."""
    size = len(comparison.ids)
    width = max(1, (get_terminal_size().columns - 32) // 8) if sys.stdout.isatty() else size
    for start in range(0, size, width):
        columns = range(start, min(size, start + width))
        distances = 1 - comparison.similarity[:, columns]
        rows = ([n + 1, *distances[n], id] for n, id in enumerate(comparison.ids))
        print_table(["", *(str(n + 1) for n in columns), "Document"], rows, "Distances")
