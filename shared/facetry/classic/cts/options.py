"""The options of `train` and `classify`. Each is honoured, or refused by name."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from typing import Any

import Stemmer
from lxml import etree

from facetry.classic.cts.elements import (
    CLASSIFY,
    CTS,
    DB,
    NEVER,
    TRAIN,
    add,
    children,
    class_name,
    exact,
    expect,
    fault,
    number,
)
from facetry.domain.errors import BadInput
from facetry.learn.kernel.functions import TERM_KERNELS
from facetry.text.xml import Element, local_name


@dataclass(frozen=True)
class Thresholds:
    default: float = -NEVER
    by_class: dict[str, float] = field(default_factory=dict)

    def of(self, name: str) -> float:
        return self.by_class.get(name, self.default)

    def check(self, classes: Collection[str]) -> None:
        if unknown := self.by_class.keys() - set(classes):
            raise BadInput(f"The option thresholds names {min(unknown)!r}, which is not a class.")


@dataclass(frozen=True)
class Indexing:
    """The `db:` options, which decide what the terms are."""

    stemmed_searches: str = "basic"
    word_searches: bool = False
    fast_phrase_searches: bool = True
    fast_element_word_searches: bool = True
    fast_element_phrase_searches: bool = True
    fast_case_sensitive_searches: bool = False
    fast_diacritic_sensitive_searches: bool = False
    language: str = "en"

    def stemmer(self) -> Any:
        return Stemmer.Stemmer(self.language.partition("-")[0].lower(), 0)


COLLECTION_INDEXING = Indexing(word_searches=True, fast_element_phrase_searches=False)
"""The kinds of term that a collection learns from, with stems for its prefixes."""


@dataclass(frozen=True)
class Options:
    classifier_type: str = "weights"
    kernel: str = "sqrt"
    max_terms: int = 0
    max_support: float = 1.0
    min_weight: float = 0.01
    tolerance: float = 0.01
    epsilon: float = 0.01
    max_iterations: int = 500
    use_db_config: bool = False
    thresholds: Thresholds = field(default_factory=Thresholds)
    indexing: Indexing = field(default_factory=Indexing)
    given: frozenset[str] = frozenset()
    """The options that were stated, and not left to their defaults."""


def _defaults(kind: Any) -> dict[str, str | float]:
    plain = (one for one in fields(kind) if isinstance(one.default, str | int | float))
    return {one.name.replace("_", "-"): getattr(kind, one.name) for one in plain}


DEFAULTS = {TRAIN: _defaults(Options), DB: _defaults(Indexing)}
NOT_OFFERED = frozenset(
    """phrase-throughs phrase-arounds element-word-query-throughs one-character-searches
    two-character-searches three-character-searches fast-element-character-searches word-positions
    element-word-positions trailing-wildcard-searches fast-element-trailing-wildcard-searches
    range-element-indexes range-element-attribute-indexes range-field-indexes fields""".split()  # noqa: SIM905
)
"""`db:` options that are accepted only when off or empty."""

_CHOICES: dict[str, Collection[str]] = {
    "classifier-type": ("weights", "supports"),
    "kernel": TERM_KERNELS,
    "stemmed-searches": ("off", "basic"),
}
_ABOVE_ZERO = ("max-support", "tolerance", "max-iterations")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def read_options(element: Element | None) -> Options:
    if element is None:
        return Options()
    expect(element, TRAIN, "options")
    values: dict[str, dict[str, Any]] = {TRAIN: {}, DB: {}}
    for child in children(element):
        namespace, name = etree.QName(child).namespace or "", local_name(child)
        if name.replace("-", "_") in values.get(namespace, ()):
            raise fault(child, f"the option {name} is given twice")
        if (namespace, name) == (TRAIN, "thresholds"):
            values[TRAIN][name] = _read_thresholds(child, TRAIN, Thresholds())
        elif name in DEFAULTS.get(namespace, ()):
            expect(child, namespace, name)
            values[namespace][name.replace("-", "_")] = _value(child, DEFAULTS[namespace][name])
        elif namespace != DB or name not in NOT_OFFERED:
            raise _unknown(child)
        elif len(child) or _BOOLEANS.get((child.text or "").strip() or "0", True):
            raise fault(child, f"the option {name} is not offered. Leave it out")
    indexing = COLLECTION_INDEXING if values[TRAIN].get("use_db_config") else Indexing()
    indexing = replace(indexing, **values[DB])
    options = Options(**values[TRAIN], indexing=indexing, given=frozenset(values[TRAIN]))
    if conflict := _conflict(options):
        raise fault(element, conflict)
    return options


def read_classify_options(element: Element | None, stored: Thresholds) -> Thresholds:
    """The stored thresholds, overridden item by item. The result of `thresholds` will also do."""
    if element is None:
        return stored
    if element.tag == f"{{{CTS}}}thresholds":
        tuned = {class_name(row): number(row, "threshold") for row in children(element)}
        return replace(stored, by_class=stored.by_class | tuned)
    expect(element, CLASSIFY, "options")
    for child in children(element):
        if local_name(child) != "thresholds":
            raise fault(child, f"classify has no option {local_name(child)}, only thresholds")
        stored = _read_thresholds(child, CLASSIFY, stored)
    return stored


def write_options(parent: Element, options: Options) -> None:
    element = etree.SubElement(parent, f"{{{TRAIN}}}options", nsmap={None: TRAIN, "db": DB})
    for namespace, holder in ((TRAIN, options), (DB, options.indexing)):
        for name in DEFAULTS[namespace]:
            value = getattr(holder, name.replace("-", "_"))
            etree.SubElement(element, f"{{{namespace}}}{name}").text = str(value).lower()
    thresholds = add(element, "thresholds")
    add(thresholds, "threshold", exact(options.thresholds.default))
    for name, threshold in options.thresholds.by_class.items():
        add(thresholds, "threshold", exact(threshold), **{"class": name})


def _read_thresholds(element: Element, namespace: str, stored: Thresholds) -> Thresholds:
    expect(element, namespace, "thresholds")
    given: dict[str | None, float] = {}
    for child in children(element):
        expect(child, namespace, "threshold", ["class"])
        if (name := child.get("class")) in given:
            raise fault(child, f"the threshold for {name or 'all classes'} is given twice")
        given[name] = number(child)
    by_class = {name.strip(): value for name, value in given.items() if name is not None}
    return Thresholds(given.get(None, stored.default), stored.by_class | by_class)


def _value(element: Element, default: str | float) -> str | float:
    name, text = local_name(element), (element.text or "").strip()
    choices = _BOOLEANS if isinstance(default, bool) else _CHOICES.get(name)
    if choices and text not in choices:
        raise fault(element, f"the option {name} takes {', '.join(choices)}, not {text[:40]!r}")
    if isinstance(default, str | bool):
        return _BOOLEANS[text] if isinstance(default, bool) else text
    value = number(element)
    if value < 0 or value >= NEVER or (value == 0 and name in _ABOVE_ZERO):
        least = "above 0" if name in _ABOVE_ZERO else "0 or more"
        raise fault(element, f"the option {name} must be finite and {least}, not {text}")
    if isinstance(default, int) and value % 1:
        raise fault(element, f"the option {name} must be a whole number, not {text}")
    return type(default)(value)


def _unknown(element: Element) -> BadInput:
    name = local_name(element)
    for namespace, names in ((TRAIN, ["thresholds"]), (DB, NOT_OFFERED)):
        if name in names or name in DEFAULTS[namespace]:
            return fault(element, f"the option {name} belongs in the namespace {namespace}")
    return fault(element, f"there is no option {name}")


def _conflict(options: Options) -> str | None:
    indexing, has_weights = options.indexing, options.classifier_type == "weights"
    if has_weights and TERM_KERNELS[options.kernel] != "linear":
        return f"the kernel {options.kernel} has no weights. Set classifier-type to supports"
    if not has_weights and options.min_weight != Options.min_weight:
        return "the option min-weight is for classifier-type weights. For supports, use epsilon"
    if indexing.stemmed_searches == "off":
        return None if indexing.word_searches else "stemmed-searches off needs word-searches true"
    try:
        indexing.stemmer()
    except (KeyError, UnicodeError):
        return f"the option language: {indexing.language!r} has no stemmer. Turn stemming off"
    return None
