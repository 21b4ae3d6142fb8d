"""A linear SVM with squared hinge loss, by dual coordinate descent (Hsieh et al., ICML 2008).

One run solves several problems side by side, in the lanes of a vector register: lane 0 learns
from every row, and each other lane leaves out one fold. Cross-validation is thus nearly free.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model

from facetry.learn.arrays import Floats, Folds, Indices, Ints
from facetry.learn.prefetching import prefetch
from facetry.learn.vocabulary import Rows

LANES = 8
FOLDS = LANES - 1
TOLERANCE = 0.1
"""How far from optimal any row's score may be left."""
_STRAGGLERS = 0.2
"""Times the tolerance, the share of the supporting rows that may be further off."""
_MAX_SWEEPS, _MAX_EPOCHS = 30, 100
_LINE = 16
"""Values in a line of the processor's cache."""
_CACHED_FEATURES = 250_000
"""The weights of so many stay in that cache. Fetching them ahead would only cost time."""


class Solution(NamedTuple):
    duals: Floats
    """(pool, LANES), signed like the costs."""
    scores: Floats
    """(pool, LANES)"""


def blank_weights(features: int) -> Floats:
    """(features, LANES) of zeros, placed so that no feature straddles two lines of the cache."""
    room = np.zeros(features * LANES + _LINE, np.float32)
    first = -room.ctypes.data // room.itemsize % _LINE
    return room[first : first + features * LANES].reshape(features, LANES)


def solve(
    rows: Rows,
    folds: Folds,
    pool: Ints,
    costs: Floats,
    duals: Floats,
    weights: Floats,
    bias: float,
    tolerance: float = TOLERANCE,
) -> Solution:
    """Learn from the rows in `pool`, starting from `duals`, and leave the result in `weights`.

    `costs` holds each pooled row's C, negative for a negative example. `folds` holds the lane
    that leaves each row out, or 0 for none. `weights` is (features, LANES) and must be all zero.
    The bias is not learned.
    """
    duals = duals.copy()
    scores = np.empty_like(duals)
    biases = np.full(LANES, bias, np.float32)
    _descend(*rows, folds, pool, costs, duals, weights, biases, scores, tolerance)
    return Solution(duals, scores)


class _Lanes(types.Type):
    """Numba has no vector type, and does not vectorise loops this short by itself."""


_lanes, _VECTOR = _Lanes("lanes"), ir.VectorType(ir.FloatType(), LANES)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


_instruction: Callable[[Callable[..., Any]], Any] = intrinsic


@_instruction
def _load(_: Any, matrix: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(matrix, row), emit


@_instruction
def _store(_: Any, matrix: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(matrix, row, lanes), emit


@_instruction
def _add_scaled(_: Any, total: Any, lanes: Any, factor: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[2], ir.IntType(32)(lane))
        return builder.fadd(arguments[0], builder.fmul(arguments[1], factors))

    return _lanes(total, lanes, types.float32), emit


@njit(cache=True, nogil=True, error_model="numpy")
def _descend(
    starts: Ints,
    features: Indices,
    values: Floats,
    folds: Folds,
    pool: Ints,
    costs: Floats,
    duals: Floats,
    weights: Floats,
    biases: Floats,
    scores: Floats,
    tolerance: float,
) -> None:
    steps = np.empty(LANES, np.float32)
    squares = np.zeros(len(pool), np.float32)
    active, everyone = np.empty(len(pool), np.int64), np.arange(len(pool))

    def move(member: int) -> None:
        step, row = _load(steps, 0), pool[member]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            feature = features[at]
            _store(weights, feature, _add_scaled(_load(weights, feature), step, values[at]))

    def fetch_row(member: int) -> None:
        row = pool[member]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1]), np.uint64(_LINE)):
            prefetch(features, at)
            prefetch(values, at)

    def fetch_weights(member: int) -> None:
        row = pool[member]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            prefetch(weights, np.uint64(LANES) * features[at])

    size, is_warm = 0, False
    for member in range(len(pool)):
        supports = False
        for lane in range(LANES):
            if duals[member, lane] * costs[member] <= 0 or 0 < lane == folds[pool[member]]:
                duals[member, lane] = 0
            steps[lane] = duals[member, lane]
            supports |= steps[lane] != 0
        if supports:
            is_warm = True
            move(member)
        if supports or costs[member] > 0:
            active[size] = member
            size += 1

    # Epochs over the rows that hold the margin alternate with sweeps that look for more of them.
    chance, sweeps, epochs, sweeping, goal = np.uint64(1), 0, 0, False, 0.0 if is_warm else np.inf
    while sweeps < _MAX_SWEEPS:
        visited = everyone if sweeping else active[:size]
        for place in range(len(visited) - 1, 0, -1):
            chance = chance * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = (chance >> np.uint64(32)) * np.uint64(place + 1) >> np.uint64(32)
            if not sweeping:
                visited[place], visited[other] = visited[other], visited[place]
        worst, size, violators = 0.0, 0, 0
        for place, member in enumerate(visited):
            fetch_row(visited[min(place + 2, len(visited) - 1)])
            if len(weights) > _CACHED_FEATURES:
                fetch_weights(visited[min(place + 1, len(visited) - 1)])
            row, cost = pool[member], costs[member]
            first, last = np.uint64(starts[row]), np.uint64(starts[row + 1])
            total = _load(biases, 0)
            for at in range(first, last):
                total = _add_scaled(total, _load(weights, features[at]), values[at])
            _store(scores, member, total)
            if cost == 0:
                continue
            sign, ridge = np.sign(cost), 0.5 / abs(cost)
            violation, supports = 0.0, False
            for lane in range(LANES):
                dual = sign * duals[member, lane]
                slope = sign * scores[member, lane] - 1 + ridge * dual
                if 0 < lane == folds[row] or (dual == 0 and slope > 0):
                    slope = 0.0
                steps[lane] = slope
                violation = max(violation, abs(slope))
                supports |= dual > 0
            worst, violators = max(worst, violation), violators + (violation > tolerance)
            if violation > tolerance / 4:
                if squares[member] == 0:
                    for at in range(first, last):
                        squares[member] += values[at] * values[at]
                curvature = squares[member] + ridge
                for lane in range(LANES):
                    dual = sign * max(sign * duals[member, lane] - steps[lane] / curvature, 0.0)
                    steps[lane], duals[member, lane] = dual - duals[member, lane], dual
                move(member)
                supports = True
            if supports:
                active[size] = member
                size += 1
        # A row is put right when it is visited, so a last few violators need no further round.
        settled = violators <= _STRAGGLERS * tolerance * size
        if sweeping and settled:
            break
        if sweeping:
            sweeps, epochs, goal = sweeps + 1, 0, worst / 5
        else:
            epochs += 1
        sweeping = not sweeping and (
            worst < goal or violators <= _STRAGGLERS * tolerance * size / 4 or epochs >= _MAX_EPOCHS
        )
