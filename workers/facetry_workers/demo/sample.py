"""A sample collection: the documentation of the installed NumPy, SciPy and scikit-learn."""

import inspect
import random
from collections.abc import Iterator
from importlib import import_module
from typing import Any

LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn"}
NEW_TOPIC = "signals/Fourier transforms"
"""Left out at first, for a verdict to create."""

TOPICS = {
    "mathematics/linear algebra": ["numpy.linalg", "scipy.linalg", "scipy.sparse.linalg"],
    "mathematics/polynomials": ["numpy.polynomial.chebyshev", "numpy.polynomial.legendre"],
    "mathematics/optimisation": ["scipy.optimize"],
    "mathematics/interpolation": ["scipy.interpolate"],
    "mathematics/integration": ["scipy.integrate"],
    "statistics": ["scipy.stats"],
    "signals/filters": ["scipy.signal"],
    "signals/images": ["scipy.ndimage"],
    NEW_TOPIC: ["numpy.fft", "scipy.fft"],
    "machine learning/clustering": ["sklearn.cluster", "scipy.cluster.hierarchy"],
    "machine learning/linear models": ["sklearn.linear_model"],
    "machine learning/evaluation": ["sklearn.metrics", "sklearn.model_selection"],
    "machine learning/data sets": ["sklearn.datasets"],
}
_SHORTEST_TEXT = 300
_LONGEST_TEXT = 2000


def sample_documents() -> list[dict[str, Any]]:
    """One document for each public function and class, labelled by the module that it is in."""
    documents = [
        {
            "id": name,
            "title": text.partition("\n\n")[0].replace("\n", " "),
            "text": text.partition("\n\n")[2],
            "labels": {"topic": [topic], "library": [LIBRARIES[module.partition(".")[0]]]},
        }
        for topic, modules in TOPICS.items()
        for module in modules
        for name, text in _docstrings(module)
    ]
    random.Random(0).shuffle(documents)
    return documents


def _docstrings(module_name: str) -> Iterator[tuple[str, str]]:
    module = import_module(module_name)
    for name in sorted(module.__all__):
        member = vars(module).get(name)
        # The examples import their module, which would give the answer away.
        text = (inspect.getdoc(member) or "").partition("Examples\n---")[0].strip()
        if callable(member) and len(text) >= _SHORTEST_TEXT:
            yield f"{module_name}.{name}", text[:_LONGEST_TEXT]
