"""The options by which commands choose documents, and how a list shows one."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from facetry.domain.errors import BadInput

if TYPE_CHECKING:
    from facetry.domain.filters import Filter
    from facetry.service.search.browsing import Hit

Categories = Annotated[
    list[str] | None,
    Option("--category", metavar="PATH", help="In this category or below it. May be repeated."),
]
Unfiled = Annotated[
    list[str] | None,
    Option(metavar="FACET", help="Neither labelled nor suggested in this facet. May be repeated."),
]
Metadata = Annotated[
    list[str] | None, Option(metavar="FIELD=VALUE", help="With this metadata. May be repeated.")
]

HIT_HEADER = ("Document", "Filed under", "Text")


def filter_of(
    categories: list[str] | None, unfiled: list[str] | None, metadata: list[str] | None, **more: Any
) -> "Filter":
    from facetry.domain.filters import Filter, metadata_conditions

    try:
        return Filter(
            categories=tuple(categories or ()),
            unfiled=tuple(unfiled or ()),
            metadata=metadata_conditions(metadata or ()),
            **more,
        )
    except BadInput as error:
        raise typer.BadParameter(str(error)) from None


def hit_cells(hit: "Hit") -> list[str]:
    filed = [f"{facet}/{path}" for facet, paths in hit.labels.items() for path in paths]
    filed += [f"{s.facet}/{s.category} {s.confidence:.0%}" for s in hit.suggestions]
    return [hit.id, "\n".join(filed), "\n".join(filter(None, (hit.title, hit.excerpt.text)))]
