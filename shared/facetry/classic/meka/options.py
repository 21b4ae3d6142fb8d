"""MEKA's command line. -W names the next level's classifier, and `--` starts its options."""

import ast
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from sklearn.utils.discovery import all_estimators

from facetry.classic.meka.adapter import Adapter
from facetry.classic.meka.em import EM
from facetry.classic.meka.evaluation import Protocol
from facetry.classic.meka.j48 import J48
from facetry.classic.meka.learner import Learner, require
from facetry.classic.meka.multilabel import BinaryRelevance, ClassifierChain, MultiLabelLearner
from facetry.domain.errors import BadInput, BadSettings


class Option(NamedTuple):
    """It takes a value if it has `read`. Given without one, it sets `alone`."""

    parameter: str
    read: Callable[[str], object] | None = None
    alone: object = None


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _number_or_name(text: str) -> float | str:
    with suppress(ValueError):
        return _number(text)
    return text


def _literal(text: str) -> object:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text.title() if text in ("true", "false", "none") else text)
    return text


_EVERY_LEVEL = {
    "-output-debug-info": Option("debug", alone=True),
    "-do-not-check-capabilities": Option("check_capabilities", alone=False),
    "-num-decimal-places": Option("decimal_places", int),
    "-batch-size": Option("batch_size", int),
}
_WRAPS = {"-W": Option("estimator", str)}
_J48 = {
    "-U": Option("unpruned", alone=True),
    "-O": Option("collapse", alone=False),
    "-C": Option("confidence", _number),
    "-M": Option("min_weight", _number),
    "-R": Option("reduced_error_pruning", alone=True),
    "-N": Option("folds", int),
    "-B": Option("binary_splits", alone=True),
    "-S": Option("subtree_raising", alone=False),
    "-L": Option("keep_rows", alone=True),
    "-A": Option("laplace", alone=True),
    "-J": Option("mdl_correction", alone=False),
    "-Q": Option("random_state", int),
    "-doNotMakeSplitPointActualValue": Option("actual_split_values", alone=False),
}
_EVALUATION = {
    "-t": Option("training_file", str),
    "-T": Option("test_file", str),
    "-C": Option("label_count", int),
    "-predictions": Option("predictions_file", str),
    "-x": Option("folds", int, alone=10),
    "-split-percentage": Option("split_percentage", _number),
    "-split-number": Option("split_number", int),
    "-i": Option("invert", alone=True),
    "-R": Option("shuffle", alone=True),
    "-s": Option("seed", int),
    "-threshold": Option("threshold", _number_or_name),
}


class Level(NamedTuple):
    learner: Callable[..., Learner]
    package: str
    options: dict[str, Option]
    wraps: tuple[str, ...] = ()
    """What -W may name, the default first. A scikit-learn classifier may stand for J48."""


_LEVELS = {
    "EM": Level(
        EM, "meka.classifiers.multilabel.meta", {"-I": Option("iterations", int)}, ("CC", "BR")
    ),
    "CC": Level(
        ClassifierChain,
        "meka.classifiers.multilabel",
        {"-S": Option("random_state", int)},
        ("J48",),
    ),
    "BR": Level(BinaryRelevance, "meka.classifiers.multilabel", {}, ("J48",)),
    "J48": Level(J48, "weka.classifiers.trees", _J48),
}


@dataclass(frozen=True)
class Command:
    learner: MultiLabelLearner
    protocol: Protocol
    training_file: str
    test_file: str | None = None
    label_count: int | None = None
    predictions_file: str | None = None


def parse_learner(name: str, arguments: Sequence[str] = ()) -> Learner:
    """An unfitted EM, CC, BR or J48 from its options. Raises BadSettings, naming the option."""
    with _as_bad_settings():
        return _learner(name, tuple(_LEVELS), arguments, {})[0]


def parse_command(name: str, arguments: Sequence[str]) -> Command:
    """The same for EM, CC or BR, with the options for files and evaluation at the first level."""
    with _as_bad_settings():
        learner, rest = _learner(name, ("EM", "CC", "BR"), arguments, _EVALUATION)
        assert isinstance(learner, MultiLabelLearner)
        require("training_file" in rest, "Name the training file with -t FILE.")
        protocol = Protocol(**{f.name: rest.pop(f.name, f.default) for f in fields(Protocol)})
        protocol.check(has_test_set="test_file" in rest)
        return Command(learner, protocol, **rest)


@contextmanager
def _as_bad_settings() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadSettings(str(error)) from None


def _learner(
    name: str, allowed: tuple[str, ...], arguments: Sequence[str], extra: dict[str, Option]
) -> tuple[Learner, dict[str, Any]]:
    """The learner, and the values of the `extra` options."""
    name, level = _level(name, allowed)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = level.options | (_WRAPS if level.wraps else {}) | _EVERY_LEVEL | extra
    values = _values(name, options, arguments[:end])
    rest = {o.parameter: values.pop(o.parameter) for o in extra.values() if o.parameter in values}
    below = arguments[end + 1 :]
    if level.wraps:
        wrapped = values.get("estimator", level.wraps[0])
        values["estimator"] = _learner(wrapped, level.wraps, below, {})[0]
    else:
        require(not below, f"{name} is the last level, so nothing can follow its `--`.")
    learner = level.learner(**values)
    learner.check_settings()
    # The estimator cannot refuse this itself, since scikit-learn's tools set any seed they find.
    if isinstance(learner, J48) and not learner.reduced_error_pruning:
        require(learner.random_state == J48.random_state, "J48's -Q needs -R.")
    return learner, rest


def _level(name: str, allowed: tuple[str, ...]) -> tuple[str, Level]:
    for short in allowed:
        if name in (short, f"{_LEVELS[short].package}.{short}"):
            return short, _LEVELS[short]
    choices = [f"{_LEVELS[short].package}.{short}" for short in allowed]
    if "J48" in allowed:
        choices.append("a scikit-learn classifier such as sklearn.linear_model.LogisticRegression")
        # Only scikit-learn's own list is searched: an option must never import arbitrary code.
        module, _, short = name.rpartition(".")
        classifiers = dict(all_estimators("classifier")) if module.startswith("sklearn") else {}
        if short in classifiers:
            return short, _scikit_level(classifiers[short])
    raise BadInput(f"-W {name} is not available at this level. Use {' or '.join(choices)}.")


def _scikit_level(classifier: type) -> Level:
    try:
        names = list(classifier().get_params(deep=False))
    except TypeError:
        raise BadInput(f"-W {classifier.__name__} wraps others: build it in Python.") from None

    def build(**values: Any) -> Learner:
        own = {name: values.pop(f"own_{name}") for name in names if f"own_{name}" in values}
        return Adapter(classifier(**own), **values)

    return Level(build, "sklearn", {f"-{n}": Option(f"own_{n}", _literal) for n in names})


def _values(level: str, options: dict[str, Option], arguments: Sequence[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    waiting = list(reversed(arguments))
    while waiting:
        flag = waiting.pop()
        if flag not in options:
            raise BadInput(
                f"{level} has no option {flag!r}. It takes {' '.join(options)}. Each `--` ends "
                "one level's options and starts those of its -W classifier."
            )
        parameter, read, alone = options[flag]
        require(parameter not in values, f"{level}'s {flag} is given twice.")
        has_value = bool(waiting) and waiting[-1] not in options
        if read is None or not has_value:
            require(alone is not None, f"{level}'s {flag} needs a value.")
            values[parameter] = alone
            continue
        text = waiting.pop()
        try:
            values[parameter] = read(text)
        except ValueError:
            kind = "a whole number" if read is int else "a number"
            raise BadInput(f"{level}'s {flag} needs {kind}, not {text!r}.") from None
    return values
