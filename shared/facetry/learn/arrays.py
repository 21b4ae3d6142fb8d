"""The array types of the learner, and how records of them become bytes."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from facetry.domain.errors import DamagedModel

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.uint32]
"""Unsigned, which spares the compiled loops a test for negative positions."""
Flags = NDArray[np.bool_]
Folds = NDArray[np.uint8]
Truths = NDArray[np.int8]
YES, NO, UNKNOWN = 1, -1, 0

Record = TypeVar("Record")


def starts_of(lengths: Sequence[int] | NDArray[Any]) -> Ints:
    """Where each of some lists starts when they are laid end to end, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def end_to_end(lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Lists as their starts and their items."""
    items = np.array([item for each in lists for item in each], np.int64)
    return starts_of([len(each) for each in lists]), items


def owners(starts: Ints) -> Ints:
    """For each item of lists laid end to end, the number of its list."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def groups(labels: NDArray[Any], count: int) -> list[Ints]:
    """For each number below `count`, the positions in `labels` that hold it."""
    order = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels, minlength=count))[:-1])


def pack(record: object) -> bytes:
    """MessagePack, in which an array is its type, its shape and its bytes."""
    return msgspec.msgpack.encode(record, enc_hook=_plain)


def unpack(parts: Mapping[str, bytes], name: str, kind: type[Record]) -> Record:
    try:
        return msgspec.msgpack.decode(parts[name], type=kind, dec_hook=_array)
    except (KeyError, ValueError, msgspec.DecodeError) as error:
        raise DamagedModel(
            f"The model's part {name!r} is missing or unreadable. Run `facetry train --full`."
        ) from error


def _plain(array: NDArray[Any]) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _array(_: type, plain: tuple[str, list[int], bytes]) -> NDArray[Any]:
    dtype, shape, data = plain
    # A read-only array would have every compiled loop compiled a second time.
    return np.frombuffer(data, dtype).reshape(shape).copy()
