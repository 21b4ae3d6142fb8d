"""MEKA's EM, classifier chains and binary relevance, and Weka's J48, as scikit-learn estimators."""

from facetry.classic.meka.arff import Arff, parse_arff, read_arff, write_arff
from facetry.classic.meka.attributes import Attribute
from facetry.classic.meka.dataset import Dataset
from facetry.classic.meka.em import EM
from facetry.classic.meka.evaluation import Evaluation, Protocol, evaluate
from facetry.classic.meka.j48 import J48
from facetry.classic.meka.measures import measure
from facetry.classic.meka.multilabel import BinaryRelevance, ClassifierChain
from facetry.classic.meka.options import parse_command, parse_learner

__all__ = [
    "EM",
    "J48",
    "Arff",
    "Attribute",
    "BinaryRelevance",
    "ClassifierChain",
    "Dataset",
    "Evaluation",
    "Protocol",
    "evaluate",
    "measure",
    "parse_arff",
    "parse_command",
    "parse_learner",
    "read_arff",
    "write_arff",
]
