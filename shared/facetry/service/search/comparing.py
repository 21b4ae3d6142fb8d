"""Comparing pasted texts and stored documents with each other."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from typing import NamedTuple

from facetry.domain.documents import Document
from facetry.domain.errors import BadInput, TooLarge
from facetry.domain.limits import MAX_BODY_BYTES
from facetry.domain.people import Actor, Role
from facetry.insight.compare import CompareOptions, Comparison, compare
from facetry.insight.compare_report import comparison_report
from facetry.service.reading import stored_row
from facetry.service.runtime import Runtime
from facetry.text.terms import read

MAX_SECONDS = 60


class Compared(NamedTuple):
    comparison: Comparison
    texts: list[str]

    def report(self) -> str:
        return comparison_report(self.comparison, self.texts)


def compare_documents(
    runtime: Runtime,
    name: str,
    documents: Sequence[str | Document],
    options: CompareOptions,
    actor: Actor,
    *,
    by_title: bool = False,
) -> Compared:
    """A string is the id of a stored document. Nothing is stored."""
    actor.require(Role.READER)
    if options.time_limit_seconds > MAX_SECONDS:
        raise BadInput(f"A server allows {MAX_SECONDS} s at most. For more, use `facetry compare`.")
    texts: dict[str, str] = {}
    characters = 0
    with ExitStack() as stack:
        # Opened on demand, since texts that are not stored need no collection.
        view = cache(lambda: stack.enter_context(runtime.view(name)))
        for each in documents:
            document = stored_row(view(), each).document() if isinstance(each, str) else each
            id = (by_title and document.title) or document.id
            while id in texts:  # copies are worth finding
                id = f"{id} #{len(texts) + 1}"
            texts[id] = read(document)[0]
            if (characters := characters + len(texts[id])) > MAX_BODY_BYTES:
                raise TooLarge(f"The texts are over {MAX_BODY_BYTES // 2**20} MB. Compare fewer.")
    ordered = list(texts.values())
    return Compared(compare(list(texts), ordered, options), ordered)
