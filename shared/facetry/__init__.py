"""Files a stream of documents into facets, and learns from people's verdicts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facetry.classic import cts
    from facetry.learn.classifier import FacetClassifier

__all__ = ["FacetClassifier", "cts"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the client and the command line start without numba.
    if name == "FacetClassifier":
        return import_module("facetry.learn.classifier").FacetClassifier
    if name == "cts":
        return import_module("facetry.classic.cts")
    raise AttributeError(f"module 'facetry' has no attribute {name!r}")
