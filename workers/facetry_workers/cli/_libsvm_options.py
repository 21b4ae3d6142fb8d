"""The options of the `libsvm` commands. They keep LIBSVM's letters, but the cost is -C."""

import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facetry.domain.errors import BadInput
from facetry_workers.cli._signatures import swap_parameter

if TYPE_CHECKING:
    from facetry.classic.libsvm import Search, Settings

Command = Callable[..., None]

_NUMBER = re.compile(r"[\d.]+([eE][-+]?\d+)?")
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "svm_type": (str, "-s", "0 c_svc (default), 1 nu_svc, 2 one_class, 3 epsilon_svr, 4 nu_svr."),
    "kernel": (str, "-t", "0 linear, 1 polynomial, 2 rbf (default), 3 sigmoid."),
    "degree": (int, "-d", "Of the polynomial kernel. Default: 3."),
    "gamma": (float, "-g", "Default: searched where there is a search, else 1 / features."),
    "coef0": (float, "-r", "Of the polynomial and sigmoid kernels. Default: 0."),
    "cost": (float, "-C", "LIBSVM's -c. Default: searched where there is a search, else 1."),
    "nu": (float, "-n", "Of nu_svc, one_class and nu_svr. Default: 0.5."),
    "epsilon": (float, "-p", "Of the loss in epsilon_svr. Default: 0.1."),
    "cache_mb": (float, "-m", "The size of the kernel cache. Default: 100."),
    "tolerance": (float, "-e", "When the solver stops. Default: 0.001."),
    "shrinking": (bool, "-h", "0 or 1: use the shrinking heuristics. Default: 1."),
    "probability": (bool, "-b", "0 or 1: train for probability estimates. Default: 0."),
    "weights": (list[str], "-w", "LABEL=FACTOR on the cost of one class. May be repeated."),
    "seed": (int, "", "For folds and samples. Default: 0."),
    "log2c": (str, "-log2c", "BEGIN,END,STEP or null. Default: -5,15,2."),
    "log2g": (str, "-log2g", "BEGIN,END,STEP or null. Default: 3,-15,-2."),
    "folds": (int, "-v", "For cross-validation. Default: 5."),
    "finer": (None, "", "Search again around the winner, in smaller steps."),
    "select": (int, "", "Keep this many features, chosen by chi-squared within each fold."),
    "max_rows": (int, "", "Search larger data on a sample of this size. Default: 10000."),
    "jobs": (int, "-j", "The number of threads. Default: one for each core."),
}
_NAMES = tuple(_OPTIONS)
_OF_SETTINGS, _OF_SEARCH = _NAMES[: _NAMES.index("log2c")], _NAMES[_NAMES.index("log2c") :]
_SEARCHED_WITH = ("kernel", "degree", "gamma", "coef0", "cost", "tolerance", "weights", "seed")


def training(command: Command) -> Command:
    """Give a command the options of `svm-train`, which it receives as `settings`."""
    return _with_options(command, "settings", _OF_SETTINGS, _settings)


def searching(command: Command) -> Command:
    """Give a command the options of `grid.py`, which it receives as `search`."""
    return _with_options(command, "search", _OF_SEARCH + _SEARCHED_WITH, _search)


def _with_options(
    command: Command, target: str, names: Sequence[str], build: Callable[[dict[str, Any]], object]
) -> Command:
    @wraps(command)
    def with_options(**arguments: Any) -> None:
        if _NUMBER.fullmatch(arguments["collection"]):
            raise typer.BadParameter("it names a collection. The cost is -C.", param_hint="-c")
        given = {name: value for name in names if (value := arguments.pop(name)) is not None}
        command(**arguments, **{target: build(given)})

    swap_parameter(with_options, target, {name: _option(name) for name in names})
    return with_options


def _option(name: str) -> Any:
    kind, letter, help = _OPTIONS[name]
    least = 0 if kind is bool or name == "seed" else 1 if name == "jobs" else None
    flags = filter(None, ("--" + name.replace("_", "-"), letter))
    option = typer.Option(*flags, help=help, min=least, max=1 if kind is bool else None)
    # LIBSVM's switches take 0 or 1. Only ours are bare flags.
    return Annotated[{bool: int, None: bool}.get(kind, kind) | None, option]


def _settings(given: dict[str, Any]) -> "Settings":
    from facetry.classic.libsvm import Settings
    from facetry.classic.libsvm.model import KERNEL_TYPES, SVM_TYPES

    for name, choices in (("svm_type", SVM_TYPES), ("kernel", KERNEL_TYPES)):
        if name in given:
            given[name] = {str(n): one for n, one in enumerate(choices)}.get(
                given[name], given[name]
            )
    try:
        pairs = (pair.split("=") for pair in given.pop("weights", ()))
        weights = {float(label): float(factor) for label, factor in pairs}
    except ValueError:
        raise BadInput("The option weights (-w) takes LABEL=FACTOR, such as -w 1=5.") from None
    given |= {name: bool(given[name]) for name in given.keys() & {"shrinking", "probability"}}
    return Settings(**given, weights=weights)


def _search(given: dict[str, Any]) -> "Search":
    from facetry.classic.libsvm.search import Search, parse_exponents

    exponents = {}
    for option, fixed in (("log2c", "cost"), ("log2g", "gamma")):
        if fixed in given and given.setdefault(option, "null") != "null":
            raise BadInput(f"Give either {option} or {fixed}, not both.")
        if option in given:
            exponents[f"log2_{fixed}s"] = parse_exponents(given.pop(option), option)
    own = {name: given.pop(name) for name in given.keys() & set(_OF_SEARCH)}
    return Search(**exponents, **own, settings=_settings(given))  # type: ignore[arg-type]
