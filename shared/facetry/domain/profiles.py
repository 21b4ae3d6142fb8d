"""What a facet may choose about how it is learned."""

from typing import Literal

STYLE_WORDS = 250
"""How many of the commonest words the style profile counts."""

LearnerName = Literal[
    "linear",
    "rbf",
    "simple",
    "simple-normalized",
    "sqrt",
    "sqrt-normalized",
    "linear-normalized",
    "gaussian",
    "geodesic",
]
"""The default learner, or the kernel of an SVM."""
