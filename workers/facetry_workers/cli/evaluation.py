"""How good the model is."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    print_table,
    say,
    show,
)
from facetry_workers.cli._reading import ReadOptions, progress, reading
from facetry_workers.cli._reports import Plot, write_file

if TYPE_CHECKING:
    from facetry.insight.quality.evaluation import FacetFigures
    from facetry.service.quality.aims import Standing

app = typer.Typer()

_OVERALL = ("documents", "answered", "precision", "recall", "micro_f1", "macro_f1", "accuracy")
_PER_CATEGORY = ("category", "precision", "recall", "f", "accuracy", "threshold", "support")
_NAMED_SHORT = 20
_SHOWN_CUTS = 20


@app.command()
@reading
def evaluate(
    options: ReadOptions,
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="KEY", help="Split by `language` or a metadata key.")
    ] = None,
    k: Annotated[int, typer.Option("-k", "--k", min=1, max=100, help="For F1 at k and NDCG.")] = 5,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Measure the live model: out of fold, or on a file of labelled documents."""
    from facetry.formats.documents import read_documents
    from facetry.service.exchange.importing import with_facets
    from facetry.service.quality.evaluation import evaluate

    runtime, records = open_runtime(), None
    if files:
        read = read_documents(files, with_facets(runtime, collection, options))
        records = progress(read, "Evaluating")
    found = evaluate(runtime, collection, records, k=k, by=by)
    for warning in found.warnings:
        say(warning)
    if as_json:
        print_json(found)
        return
    for facet in found.facets:
        _print_facet(facet)
    parts = [("all", found.facets)] + [(group.value, group.facets) for group in found.groups]
    header = ("facet", by or "part", *_titles(_OVERALL), f"F1@{k}", f"NDCG@{k}")
    rows = [
        (each.facet, part, *(getattr(each, key) for key in _OVERALL), each.f1_at_k, each.ndcg)
        for part, facets in parts
        for each in facets
    ]
    how = "out of fold" if found.out_of_fold else "on the file"
    print_table(header, rows, f"Model {found.model}, {how}")
    show_aims(found.aims)


@app.command("precision-recall")
def precision_recall(
    path: Annotated[str, typer.Argument(metavar="PATH", help="Facet first: topic/sport/tennis.")],
    plot: Plot = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Show what each threshold would give for one category, out of fold."""
    from facetry.insight.quality.pictures import tradeoff_svg
    from facetry.service.quality.evaluation import precision_recall

    found = precision_recall(open_runtime(), collection, path)
    if plot:
        write_file(plot, tradeoff_svg(found))
    if as_json:
        print_json(found)
        return
    shown = found.points[:: 1 + len(found.points) // _SHOWN_CUTS]
    rows = [("", cut.threshold, cut.precision, cut.recall) for cut in shown]
    live = "live", found.threshold, found.precision, found.recall
    print_table(("", "threshold", "precision", "recall"), [*rows, live], path)


@app.command()
def curve(
    facet: Annotated[str | None, typer.Argument(metavar="[FACET]")] = None,
    repeats: Annotated[int, typer.Option(min=2, max=10, help="Runs at each size.")] = 3,
    plot: Plot = None,
    collection: Collection = "default",
    as_json: AsJson = False,
) -> None:
    """Show quality against the number of labels, and say whether more would help."""
    from facetry.insight.quality.pictures import learning_curve_svg
    from facetry.service.quality.curve import learning_curve

    found = learning_curve(
        open_runtime(),
        collection,
        local_actor(),
        facet=facet,
        repeats=repeats,
        watch=lambda runs: progress(runs, "Fitting", len(runs)),
    )
    if plot:
        write_file(plot, learning_curve_svg(found.facets))
    if as_json:
        print_json(found)
        return
    for each in found.facets:
        rows = [
            (s.labels, *(f"{x.mean:.3f} ± {x.deviation:.3f}" for x in (s.training, s.held_out)))
            for s in each.steps
        ]
        print_table(("labels", "training F1", "held-out F1"), rows, each.facet)
        show(each.statement)


@app.command()
def aims(collection: Collection = "default", as_json: AsJson = False) -> None:
    """Show each precision aim, and whether the live model meets it."""
    from facetry.service.quality.aims import standing

    found = standing(open_runtime(), collection)
    if as_json:
        print_json({"aims": found})
    elif found:
        show_aims(found)
    else:
        say("No aim is set. Set one with `facetry schema set PATH --precision-aim 0.95`.")


def show_aims(aims: Sequence["Standing"]) -> None:
    for aim in aims:
        show(f"{aim.path}, aiming at {100 * aim.aim:g}%. {aim.statement}")


def _print_facet(facet: "FacetFigures") -> None:
    rows = ([getattr(row, key) for key in _PER_CATEGORY] for row in facet.categories)
    print_table(_titles(_PER_CATEGORY), rows, facet.facet)
    if facet.confusions:
        confused = ((each.labelled, each.suggested, each.documents) for each in facet.confusions)
        print_table(("labelled", "but suggested", "documents"), confused, "Confused")
    short = [
        f"{row.category} ({row.examples})" for row in facet.categories if row.short_of_examples
    ]
    if short:
        more = f", and {len(short) - _NAMED_SHORT:,} more" if short[_NAMED_SHORT:] else ""
        show(f"Short of examples: {', '.join(short[:_NAMED_SHORT])}{more}.\n")


def _titles(keys: Sequence[str]) -> list[str]:
    return ["F" if key == "f" else key.replace("_f1", "-F1") for key in keys]
