"""LIBSVM's files and tools, and the procedure of its practical guide. See docs/libsvm.md."""

from facetry.classic.libsvm.data import Dataset, format_data, parse_data
from facetry.classic.libsvm.model import Model, accuracy, format_predictions, measure
from facetry.classic.libsvm.model_file import format_model, parse_model
from facetry.classic.libsvm.procedure import SCALED_DIGITS, Trained, easy, sample_sizes
from facetry.classic.libsvm.scaling import Ranges, find_ranges, format_ranges, parse_ranges, scale
from facetry.classic.libsvm.search import Found, Search, format_points, grid_search
from facetry.classic.libsvm.selection import best_features, keep_features
from facetry.classic.libsvm.training import Settings, cross_validate, train

__all__ = [
    "SCALED_DIGITS",
    "Dataset",
    "Found",
    "Model",
    "Ranges",
    "Search",
    "Settings",
    "Trained",
    "accuracy",
    "best_features",
    "cross_validate",
    "easy",
    "find_ranges",
    "format_data",
    "format_model",
    "format_points",
    "format_predictions",
    "format_ranges",
    "grid_search",
    "keep_features",
    "measure",
    "parse_data",
    "parse_model",
    "parse_ranges",
    "sample_sizes",
    "scale",
    "train",
]
