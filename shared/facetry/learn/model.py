"""A learned model: immutable, safe to share between threads, and made of plain arrays."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from facetry.domain.content import Content
from facetry.domain.decisions import Decisions
from facetry.domain.errors import DamagedModel
from facetry.domain.results import Answer, Scored
from facetry.domain.schema import Category, Facet, Schema
from facetry.learn.aims import Aim, enforce
from facetry.learn.arrays import Floats, pack, starts_of, unpack
from facetry.learn.calibration import PRIORS, ceilings, confidences
from facetry.learn.choosing import Chooser, Ranked
from facetry.learn.evidence import LEAD, SCORE, shortlists
from facetry.learn.heads import Heads
from facetry.learn.held_out import HeldOut
from facetry.learn.names import Names
from facetry.learn.specialists import Specialist, overlaid
from facetry.learn.tuning import Tuning, tune
from facetry.learn.vocabulary import Rows, Vocabulary
from facetry.learn.weights import WeightMatrix, Weights
from facetry.text.terms import count_terms

FORMAT = 1
_SHARDS = 128
_BATCH = 256  # small enough for each stage's output to stay in the processor's cache


class Header(Struct, frozen=True):
    """The small things, which change in every cycle."""

    heads: Heads
    names: Names
    reliability: Floats
    """Per head, the log odds that a text with its name belongs to it."""
    calibrations: Floats
    """The coefficients of each contest."""
    tuning: Tuning
    exclusive: dict[int, bool]
    facet_names: dict[int, str]
    learn_from: tuple[str, ...]
    labelled: int
    bootstrapped: bool
    wants_unlabelled: bool
    """Whether more unlabelled documents would make a better model."""
    aims: tuple[Aim, ...] = ()


class Raw(NamedTuple):
    scores: Floats
    rows: Rows


class Scores(NamedTuple):
    """What `Model.score` hands to `Model.choose`."""

    contents: Sequence[Content]
    ranked: Ranked
    raw: Raw | None
    """Kept for a single batch: for more, it would fill memory."""


class Model:
    def __init__(
        self,
        header: Header,
        vocabulary: Vocabulary,
        weights: Mapping[int, Weights],
        read_held_out: Callable[[], HeldOut],
        specialists: Sequence[Specialist] = (),
    ) -> None:
        self.specialists = specialists
        self.header, self.vocabulary = header, vocabulary
        self.weights = weights
        """By category: exactly what scoring uses."""
        self.bootstrapped = header.bootstrapped
        self.exclusive: Mapping[int, bool] = header.exclusive
        self._read_held_out = read_held_out
        self._chooser: Chooser | None = None

    def score(self, contents: Sequence[Content]) -> Scores:
        raw = self._raw(contents) if len(contents) <= _BATCH else None
        return Scores(contents, self._rank(contents, raw=raw), raw)

    def choose(
        self,
        scores: Scores,
        schema: Schema,
        decisions: Sequence[Decisions] | None = None,
        top: int = 0,
    ) -> list[Answer]:
        """The answers under `schema`, which may be newer than the model.

        Candidates reach deeper than `score` looked, so asking for them ranks the texts again.
        """
        chooser = self._chooser_for(schema)
        answers = chooser.answers(scores.ranked, decisions)
        enforce(self.header.aims, answers, schema)
        if top > 0:
            top = min(top, len(self.weights))
            decided = max((len(each.yes) + len(each.no) for each in decisions or ()), default=0)
            hidden = len(self.weights.keys() - schema.suggestible)
            deeper = self._rank(scores.contents, 2 * top + decided + hidden, scores.raw)
            for answer, best in zip(
                answers, chooser.candidates(deeper, decisions, top), strict=True
            ):
                answer.candidates = best
        return answers

    def confidences(self, contents: Sequence[Content], schema: Schema) -> list[list[Scored]]:
        """For each text, every suggestible category; none if it has no known word."""
        return self._chooser_for(schema).confidences(self._rank(contents, len(self.weights)))

    def rows(self, contents: Sequence[Content]) -> Rows:
        """The texts' feature vectors."""
        counted = count_terms(contents, self.header.learn_from)
        return self.vocabulary.rows(counted, self.vectors(contents))

    def vectors(self, contents: Sequence[Content]) -> Floats | None:
        """The encoder's, if the model has one. They stay in the contents, to be stored."""
        meaning = self.vocabulary.meaning
        return meaning.encoder.vectors(contents, self.header.learn_from) if meaning else None

    def raw_scores(self, contents: Sequence[Content]) -> Floats:
        """(texts, heads), before calibration. NaN for a text without a known word."""
        return self._raw(contents).scores

    @cached_property
    def matrix(self) -> WeightMatrix:
        """Gives the raw scores, with a column for each of `header.heads.categories`."""
        columns = [self.weights[category] for category in self.header.heads.of_category]
        return WeightMatrix(columns, len(self.vocabulary))

    @cached_property
    def held_out(self) -> HeldOut:
        return self._read_held_out()

    @cached_property
    def thresholds(self) -> Mapping[int, float]:
        """By category, for those that have a head."""
        found = self.header.heads.of_category, self.header.tuning.thresholds.tolist()
        return dict(zip(*found, strict=True))

    def retuned(self, schema: Schema) -> "Model":
        header = replace(
            self.header, tuning=tune(self.header.heads, self.held_out, self.weights, schema)
        )
        held_out = self.held_out
        return Model(header, self.vocabulary, self.weights, lambda: held_out, self.specialists)

    def with_aims(self, aims: tuple[Aim, ...]) -> "Model":
        model = copy(self)
        model.header = replace(self.header, aims=aims)
        return model

    def summary(self) -> dict[str, Any]:
        header = self.header
        facets = {
            header.facet_names[facet]: {"micro_f1": round(micro, 4), "macro_f1": round(macro, 4)}
            for facet, (micro, macro) in header.tuning.quality.items()
        }
        return {"labelled": header.labelled, "bootstrapped": self.bootstrapped, "facets": facets}

    def parts(self) -> dict[str, bytes]:
        """Named blobs. Those that a cycle did not touch come out the same, byte for byte."""
        shards: dict[str, dict[int, Weights]] = defaultdict(dict)
        for category in sorted(self.weights):
            shards[_shard(category)][category] = self.weights[category]
        whole, fitted = self.vocabulary, self.vocabulary.fitted
        records = {
            "format": FORMAT,
            "header": self.header,
            "vocabulary": replace(whole, hashes=whole.hashes[:fitted], idf=whole.idf[:fitted]),
            "new-terms": replace(whole, hashes=whole.hashes[fitted:], idf=whole.idf[fitted:]),
            "held-out": self.held_out,
            **{f"specialist-{n}": each for n, each in enumerate(self.specialists)},
        }
        return {name: pack(record) for name, record in (records | shards).items()}

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes]) -> "Model":
        """Keeps `parts`, to read the out-of-fold results from it if they are ever needed."""
        if (found := unpack(parts, "format", int)) != FORMAT:
            raise DamagedModel(
                f"The model has format {found}, and this version of facetry reads {FORMAT}. "
                "Run `facetry train --full`."
            )
        header = unpack(parts, "header", Header)
        old, new = (unpack(parts, name, Vocabulary) for name in ("vocabulary", "new-terms"))
        hashes, idf = np.append(old.hashes, new.hashes), np.append(old.idf, new.idf)
        weights: dict[int, Weights] = {}
        for name in sorted({_shard(category) for category in header.heads.of_category}):
            weights |= unpack(parts, name, dict[int, Weights])
        vocabulary = replace(old, hashes=hashes, idf=idf)
        specialists = [unpack(parts, n, Specialist) for n in parts if n.startswith("specialist-")]
        return cls(
            header, vocabulary, weights, lambda: unpack(parts, "held-out", HeldOut), specialists
        )

    def _raw(self, contents: Sequence[Content]) -> Raw:
        counted = count_terms(contents, self.header.learn_from)
        rows = self.vocabulary.rows(counted, self.vectors(contents))
        scores = overlaid(self.matrix.scores(rows), self.specialists, counted, self.vocabulary)
        return Raw(scores, rows)

    def _rank(self, contents: Sequence[Content], depth: int = 0, raw: Raw | None = None) -> Ranked:
        if len(contents) <= _BATCH:
            return self._rank_batch(raw or self._raw(contents), depth)
        batches = [
            self._rank_batch(self._raw(contents[first : first + _BATCH]), depth)
            for first in range(0, len(contents), _BATCH)
        ]
        all_starts, *entries = zip(*batches, strict=True)
        lengths = np.concatenate([np.diff(starts) for starts in all_starts])
        return Ranked(starts_of(lengths), *map(np.concatenate, entries))

    def _rank_batch(self, raw: Raw, depth: int) -> Ranked:
        header = self.header
        starts, heads, evidence = shortlists(
            *raw, header.heads, header.names, header.reliability, depth
        )
        likely = confidences(evidence, heads, self._coefficients, self._ceilings)
        # Copies, which let go of the room that the shortlists did not need.
        scores, leads = evidence[:, SCORE].copy(), evidence[:, LEAD].copy()
        return Ranked(starts, heads.copy(), scores, leads, likely)

    @cached_property
    def _coefficients(self) -> Floats:
        return self.header.calibrations.take(self.header.heads.contests, axis=0)

    @cached_property
    def _ceilings(self) -> Floats:
        return ceilings(self.header.heads.examples)

    def _chooser_for(self, schema: Schema) -> Chooser:
        chooser, header = self._chooser, self.header
        if chooser is None or chooser.schema is not schema:
            chooser = self._chooser = Chooser(header.heads, header.tuning, self.exclusive, schema)
        return chooser


def _shard(category: int) -> str:
    return f"weights-{category % _SHARDS}"


def warm_up() -> None:
    """Load the compiled scoring loops, or compile them, by answering with a model of one word."""
    schema, contents = Schema([Facet(1, "facet"), Category(2, 1, "word")]), [Content("word")]
    vocabulary = Vocabulary.of(count_terms(contents))
    one, zero = np.ones(1, np.int64), np.zeros(1, np.float32)
    heads = Heads(2 * one, one, one, starts_of(one), one, -one, one < 0)
    names, tuning = Names.of([["word"]], vocabulary), Tuning(zero, zero, {})
    header = Header(heads, names, zero, PRIORS, tuning, {}, {}, (), 0, False, False)
    weights = {2: Weights(np.zeros(1, np.uint32), np.ones(1, np.float16), 0.0)}
    model = Model(header, vocabulary, weights, lambda: unpack({}, "held-out", HeldOut))
    model.choose(model.score(contents), schema)
