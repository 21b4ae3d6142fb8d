"""`facetry browse`, `facetry categories` and `facetry index`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from facetry.domain.filters import Filed, Order
from facetry_workers.cli._asking import Yes, confirm
from facetry_workers.cli._common import (
    AsJson,
    Collection,
    local_actor,
    open_runtime,
    print_json,
    print_table,
    say,
)
from facetry_workers.cli._filters import (
    HIT_HEADER,
    Categories,
    Metadata,
    Unfiled,
    filter_of,
    hit_cells,
)

if TYPE_CHECKING:
    from facetry.domain.filters import Filter
    from facetry.domain.verdicts import Kind
    from facetry.service.search.browsing import Page

app = typer.Typer()

_MOST_CATEGORIES = 25
Bulk = Annotated[str | None, Option(metavar="PATH", help="Give this verdict on all that match.")]


@app.command()
def browse(
    words: Annotated[
        list[str] | None, Argument(metavar="[WORD]...", help="All must occur.")
    ] = None,
    categories: Categories = None,
    filed: Annotated[Filed, Option(help="By a person (hard) or as a suggestion (soft).")] = "both",
    min_confidence: Annotated[float, Option(help="From 0 to 1.")] = 0,
    max_confidence: Annotated[float, Option(help="A person's yes counts as 1.")] = 1,
    unfiled: Unfiled = None,
    metadata: Metadata = None,
    order: Annotated[Order | None, Option(help="Default: relevance, or else newest.")] = None,
    limit: Annotated[int | None, Option(help="Default: 20. 0 gives the counts alone.")] = None,
    cursor: Annotated[str | None, Option(help="Continue after an earlier page.")] = None,
    harden: Bulk = None,
    reject: Bulk = None,
    clear: Bulk = None,
    yes: Yes = False,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """Search and filter the documents, with the counts of their categories."""
    from facetry.service.search.browsing import browse

    filter = filter_of(
        categories,
        unfiled,
        metadata,
        query=" ".join(words or ()),
        filed=filed,
        min_confidence=min_confidence,
        max_confidence=max_confidence,
    )
    paths: dict[Kind, str | None] = {"harden": harden, "reject": reject, "clear": clear}
    verdicts = [(kind, path) for kind, path in paths.items() if path is not None]
    if len(verdicts) > 1:
        raise typer.BadParameter("Give one of --harden, --reject and --clear.")
    if verdicts:
        if cursor or limit is not None:
            raise typer.BadParameter("A verdict reaches all that match: drop --limit and --cursor.")
        _judge(collection, filter, *verdicts[0], yes, as_json)
        return
    limit = 20 if limit is None else limit
    page = browse(
        open_runtime(), collection, filter, local_actor(), order=order, limit=limit, cursor=cursor
    )
    if as_json:
        print_json(page)
    else:
        _print_page(page)


@app.command()
def categories(
    words: Annotated[list[str], Argument(metavar="WORD...", help="Beginnings of words.")],
    facet: Annotated[str | None, Option(help="Look only in this facet.")] = None,
    limit: int = 10,
    as_json: AsJson = False,
    collection: Collection = "default",
) -> None:
    """Find categories by their names, other names, translations and notations."""
    from facetry.service.search.type_ahead import find_categories

    typed, actor = " ".join(words), local_actor()
    found = find_categories(open_runtime(), collection, typed, actor, facet=facet, limit=limit)
    if as_json:
        print_json({"categories": found})
    else:
        print_table(["Category", "Found as"], ([match.path, match.matched] for match in found))


@app.command()
def index(collection: Collection = "default") -> None:
    """Bring the search index up to date now, so that no search has to."""
    from facetry.service.search.indexing import catch_up

    catch_up(open_runtime(), collection)


def _judge(
    collection: str, filter: "Filter", kind: "Kind", path: str, yes: bool, as_json: bool
) -> None:
    from facetry.service.search.browsing import browse, judge_matching

    runtime, actor, expected = open_runtime(), local_actor(), None

    def question() -> str:
        nonlocal expected
        expected = browse(runtime, collection, filter, actor, limit=0, counts=False).total
        return f"{kind.title()} {path} on {expected:,} documents?"

    confirm(question, yes)
    judged = judge_matching(runtime, collection, filter, path, kind, actor, expected=expected)
    if as_json:
        print_json(judged)
    else:
        say(f"Applied {judged.applied:,} verdicts.")


def _print_page(page: "Page") -> None:
    if page.documents:
        print_table(HIT_HEADER, map(hit_cells, page.documents))
    for facet in (facet for facet in page.facets if facet.categories):
        largest = {
            c.category for c in sorted(facet.categories, key=lambda c: -c.total)[:_MOST_CATEGORIES]
        }
        rows = ([c.hard, c.soft, c.category] for c in facet.categories if c.category in largest)
        print_table(["Hard", "Soft", facet.facet], rows)
        if rest := len(facet.categories) - len(largest):
            say(f"--json has {rest:,} more categories of {facet.facet}.")
    say(f"{page.total:,} documents." + (f" Next page: --cursor {page.next}" if page.next else ""))
