"""From the heads' out-of-fold scores to the calibration and the held-out results."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetry.learn.arrays import NO, UNKNOWN, YES, Floats, Ints, groups, owners, starts_of
from facetry.learn.calibration import PRIORS, calibrate, ceilings, confidences, for_new_texts
from facetry.learn.evidence import FLOOR, NAME_FOUND, NAME_RELIABLE, SCORE, shortlists
from facetry.learn.fitting.targets import Targets
from facetry.learn.fitting.training import Fit
from facetry.learn.held_out import NEGLIGIBLE, HeldOut
from facetry.learn.names import Names

_CELLS = 4_000_000
"""The most documents × heads that are ever dense at once."""


class Assessment(NamedTuple):
    reliability: Floats
    calibrations: Floats
    """For each contest."""
    held_out: HeldOut


def assess(
    targets: Targets, fits: Sequence[Fit], names: Names, guessing: Mapping[int, float]
) -> Assessment:
    """`guessing` gives the strength of the guesses, for each contest that learned from some."""
    corpus, heads = targets.corpus, targets.heads
    rows = np.flatnonzero(corpus.labelling)
    labelling = corpus.labelling[rows]
    places, listed, evidence = _shortlist(targets, fits, names, rows)

    truths, lessons = np.zeros(len(listed), np.int8), np.zeros(len(listed), np.int8)
    calibrates, in_scope = np.zeros(len(listed), bool), np.zeros(len(listed), bool)
    by_head, negatives, unlisted = groups(listed, len(heads)), [], []
    for contest in range(len(heads.scopes)):
        for head, target in targets.of_contest(contest):
            entries = by_head[head]
            own = labelling[places[entries]]
            truths[entries], lessons[entries] = target.truth[own], target.lesson[own]
            calibrates[entries] = target.representative[own]
            in_scope[entries] = target.open[own] | (target.lesson[own] != UNKNOWN)
            negatives.append(targets.sizes[target.truth == NO].sum())
            is_missed = (target.truth == YES)[labelling]
            is_missed[places[entries]] = False
            unlisted.append(np.flatnonzero(is_missed))

    is_named, is_yes = calibrates & (evidence[:, NAME_FOUND] > 0), lessons == YES
    right = np.bincount(listed[is_named & is_yes], minlength=len(heads))
    wrong = np.bincount(listed[is_named & ~is_yes], minlength=len(heads))
    # Each document is judged by the name's record on the others.
    others = right[listed] - (is_named & is_yes), wrong[listed] - (is_named & ~is_yes)
    evidence[:, NAME_RELIABLE] = evidence[:, NAME_FOUND] * _log_odds(*others)

    kinds = heads.exclusive[heads.contests].astype(int)
    teaching = [calibrates & (kinds[listed] == kind) for kind in range(len(PRIORS))]
    calibrations = np.array(
        [
            calibrate(evidence[t], is_yes[t], prior)
            for t, prior in zip(teaching, PRIORS, strict=True)
        ]
    )
    likely = confidences(evidence, listed, calibrations[kinds], ceilings(heads.examples))
    best = _best_of_runs(places * len(heads.scopes) + heads.contests[listed], likely)

    kept = in_scope & (is_yes | best | (likely > NEGLIGIBLE))
    missed = np.concatenate(unlisted)
    owner = np.append(listed[kept], owners(starts_of([len(each) for each in unlisted])))
    order = np.concatenate(groups(owner, len(heads)))

    def column_of(column: NDArray[Any], of_missed: float) -> NDArray[Any]:
        return np.append(column[kept], np.full(len(missed), of_missed, column.dtype))[order]

    held_out = HeldOut(
        corpus.keys[rows],
        heads.categories,
        starts_of(np.bincount(owner, minlength=len(heads))),
        np.array(negatives, np.int64),
        np.append(places[kept], missed)[order].astype(np.int32),
        column_of(likely, 0),
        column_of(evidence[:, SCORE], FLOOR),
        column_of(truths, YES),
        column_of(best, 0),
        unlabelled=int(corpus.documents.sum()) - len(rows),
    )
    live = [
        for_new_texts(calibrations[int(exclusive)], examples, guessing.get(contest, 0))
        for contest, (exclusive, examples) in enumerate(
            zip(heads.exclusive, np.split(heads.examples, heads.starts[1:-1]), strict=True)
        )
    ]
    return Assessment(_log_odds(right, wrong), np.array(live), held_out)


def _shortlist(
    targets: Targets, fits: Sequence[Fit], names: Names, rows: Ints
) -> tuple[Ints, Ints, Floats]:
    """For each entry of the rows' shortlists: its place in `rows`, its head and its evidence."""
    corpus, heads = targets.corpus, targets.heads
    step, batches = max(_CELLS // len(heads), 1), []
    for first in range(0, len(corpus), step):
        last = min(first + step, len(corpus))
        scores = np.full((last - first, len(heads)), FLOOR, np.float32)
        for head, fit in enumerate(fits):
            within = slice(*fit.scored.searchsorted((first, last)))
            scores[fit.scored[within] - first, head] = fit.scores[within]
        scores[corpus.labelling[first:last] == 0, 0] = np.nan
        unrated = np.zeros(len(heads), np.float32)
        found = shortlists(scores, corpus.rows.between(first, last), heads, names, unrated)
        batches.append((first + owners(found.starts), found.heads.copy(), found.evidence.copy()))
    row, listed, evidence = map(np.concatenate, zip(*batches, strict=True))
    return np.searchsorted(rows, row), listed, evidence


def _log_odds(right: Ints, wrong: Ints) -> Floats:
    return np.log((right + 1) / (wrong + 1), dtype=np.float32)


def _best_of_runs(runs: Ints, values: Floats) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    """Marks the first highest value in each run of equal numbers."""
    starts = np.flatnonzero(np.diff(runs, prepend=-1))
    highest = np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(runs)))
    tied = np.flatnonzero(values == highest)
    best = np.zeros(len(runs), bool)
    best[tied[np.diff(runs[tied], prepend=-1) != 0]] = True
    return best
