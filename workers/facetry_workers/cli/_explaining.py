"""The options and the output that `explain` and `experiment` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from msgspec import to_builtins
from typer import Option

from facetry.insight.explanation import (
    EXAMPLES,
    FEATURES,
    Chapter,
    Division,
    Examples,
    Explanation,
    Highlights,
)
from facetry_workers.cli._common import print_json, print_table, say, show
from facetry_workers.cli._reports import write_file

if TYPE_CHECKING:
    from facetry.insight.explaining.case import Case

Against = Annotated[str | None, Option(metavar="PATH", help="Weigh it against this rival alone.")]
Top = Annotated[int | None, Option(min=0, help="Features and examples in each group; 0 for all.")]
Exemplify = Annotated[
    list[str] | None, Option("--examples", metavar="FEATURE", help="Show it in context.")
]
Highlight = Annotated[bool, Option("--highlight", help="Show the text with its evidence marked.")]
ByHeading = Annotated[bool, Option("--chapters", help="Divide the text at its headings.")]
ByElement = Annotated[str | None, Option(metavar="NAME", help="Divide it into these XML elements.")]
ByPattern = Annotated[str | None, Option(metavar="REGEX", help="Divide it where this matches.")]
ByWords = Annotated[int | None, Option(min=1, help="Divide it into parts of so many words.")]


def division_of(
    by_heading: bool, element: str | None, pattern: str | None, words: int | None
) -> Division | None:
    given = sum(way is not None for way in (element, pattern, words))
    if given > 1:
        raise typer.BadParameter("Give one of --element, --pattern and --words.")
    return Division(element, pattern, words) if given or by_heading else None


@dataclass(frozen=True)
class Views:
    """What was asked for."""

    top: int | None
    features: Sequence[str]
    highlight: bool
    division: Division | None
    report: Path | None
    as_json: bool

    def present(self, case: "Case") -> None:
        limit, most = (FEATURES, EXAMPLES) if self.top is None else (self.top, self.top)
        why, examples = case.explanation(limit), [case.examples(f, most) for f in self.features]
        chapters = case.chapters(self.division, limit).chapters if self.division else []
        marked = case.highlights() if self.highlight else None
        if self.report:
            from facetry.insight.explain_report import explanation_report

            write_file(self.report, explanation_report(case, limit, self.division))
        for warning in why.warnings:
            say(f"Warning: {warning}")
        if self.as_json:
            extras: dict[str, Any] = {
                "examples": examples,
                "chapters": chapters,
                "highlights": marked,
            }
            print_json(to_builtins(why) | {key: value for key, value in extras.items() if value})
            return
        _print_explanation(why)
        if chapters:
            _print_chapters(chapters)
        if marked:
            _print_text(marked)
        for found in examples:
            _print_examples(found)


def _print_explanation(why: Explanation) -> None:
    """Words come last in a row, or right-to-left ones would turn the numbers round."""
    show("\n".join([*why.summary, ""]))
    header = ["Adds", "Importance", "Significance", "In text", "In class", "In others", "Feature"]
    for represented, title in ("well", "Well represented"), ("under", "Under-represented"):
        rows = (
            [
                f"{row.contribution:+.3f}",
                f"{row.importance:.1%}",
                f"{row.significance:.1%}",
                *row.rates,
                row.feature,
            ]
            for row in why.listed(represented)
        )
        print_table(header, rows, title)
    listed = sum(row.contribution for row in why.features)
    show(
        f"Score {why.score:+.3f} = baseline {why.baseline:+.3f}, these features {listed:+.3f}, "
        f"and {why.unlisted:,} more {why.rest:+.3f}.\n"
    )


def _print_chapters(chapters: Sequence[Chapter]) -> None:
    from facetry.insight.explaining.expectation import likelihood

    rows = (
        [n, c.words, f"{c.explanation.score:+.3f}", likelihood(c.confidence), c.likeliest, c.title]
        for n, c in enumerate(chapters, 1)
    )
    print_table(["", "Words", "Score", "Confidence", "Class", "Begins"], rows, "Chapters")


def _print_text(marked: Highlights) -> None:
    pieces = (
        f"[{('+' if span.weight > 0 else '-') * span.strength}{piece}]" if span else piece
        for piece, span in marked.pieces()
    )
    show("".join(pieces).replace("\r\n", "\n") + "\n")


def _print_examples(found: Examples) -> None:
    for group in found.groups:
        rows = (
            [each.document, each.start, f"{each.before}[{each.match}]{each.after}"]
            for each in group.occurrences
        )
        title = f"{group.total:,} in {group.name}: {found.feature}"
        print_table(["Document", "At", "Context"], rows, title) if group.total else show(title)
