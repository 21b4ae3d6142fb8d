"""The `libsvm` commands that make LIBSVM data, from a table or from a collection."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetry.domain.errors import BadInput
from facetry.domain.paths import fold
from facetry_workers.cli._classic import Output, opened, write_file
from facetry_workers.cli._common import AsJson, Collection, open_runtime, say
from facetry_workers.cli._libsvm_output import outputs, report
from facetry_workers.cli._reading import ReadOptions

if TYPE_CHECKING:
    from facetry.classic.libsvm.tables import Table

group = typer.Typer()


@group.command()
def convert(
    table: Annotated[Path, typer.Argument(help="CSV or TSV with a header.")],
    label: Annotated[str, typer.Option(help="The column that holds the label.")],
    test: Annotated[Path | None, typer.Argument(help="A table of test data.")] = None,
    categorical: Annotated[
        list[str] | None, typer.Option(help="A column whose numbers are names. May be repeated.")
    ] = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Turn a table into numeric rows. Writes TABLE.libsvm and TEST.libsvm, here."""
    from facetry.classic.libsvm import format_data
    from facetry.classic.libsvm.tables import Coding

    files = outputs(table, test, "libsvm")
    tables = [_read_table(path, label) for path in files]
    coding = Coding(tables[0], label, categorical or ())
    for output, rows in zip(files.values(), [*map(coding.encode, tables)], strict=True):
        write_file(output, format_data(rows))
    report({"labels": coding.labels, "features": dict(enumerate(coding.features, 1))}, as_json)


@group.command()
def export(
    path: Annotated[str, typer.Argument(metavar="FACET/CATEGORY")],
    output: Output = None,
    test: Annotated[Path | None, typer.Option(help="Hold out some documents, here.")] = None,
    test_share: Annotated[float | None, typer.Option(help="How many. Default: 0.25.")] = None,
    unknown: Annotated[Path | None, typer.Option(help="Write undecided documents here.")] = None,
    terms: Annotated[Path | None, typer.Option(help="Write the term of each index here.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    collection: Collection = "default",
) -> None:
    """Write a category as LIBSVM data: 1 for yes, 0 for no. FILE.ids names each file's rows."""
    from facetry.classic.libsvm import SCALED_DIGITS, format_data
    from facetry.service.exchange.libsvm_export import export_category

    if test_share is not None and not test:
        raise typer.BadParameter("it needs --test.", param_hint="--test-share")
    share = 0 if not test else 0.25 if test_share is None else test_share
    found = export_category(
        open_runtime(), collection, path, test_share=share, with_unknown=bool(unknown), seed=seed
    )
    for file, (ids, data) in zip((output or Path("-"), test, unknown), found[1:], strict=True):
        if file:
            write_file(file, format_data(data, SCALED_DIGITS))
        if file and str(file) != "-":
            write_file(Path(f"{file}.ids"), "".join(f"{id}\n" for id in ids))
    if terms:
        write_file(terms, "".join(f"{n}\t{term}\n" for n, term in enumerate(found.terms, 1)))
    labels = found.training.data.labels
    say(f"{labels.sum():.0f} yes and {(1 - labels).sum():.0f} no, over {len(found.terms):,} terms.")


def _read_table(path: Path, label: str) -> "Table":
    from facetry.classic.libsvm.tables import Table
    from facetry.formats.cells import cell_text
    from facetry.formats.delimited import open_table

    with opened(path) as source:
        table = open_table(source, ReadOptions(), lambda cells: fold(label) in map(fold, cells))
        rows = []
        for line, cells in table.rows:
            if isinstance(cells, BadInput):
                raise BadInput(f"line {line}: {cells}")
            rows.append((line, [*map(cell_text, cells)]))
        return Table(source.name, table.header, rows)
