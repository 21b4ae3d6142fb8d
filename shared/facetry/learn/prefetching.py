"""Asking for memory ahead of its use. Scoring spends more time waiting for it than computing.

Compiled loops may call these from other files, since no result depends on them.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

_AHEAD = 96
"""A tight loop makes about so many turns while a line comes from memory."""


@njit(inline="always")
def ahead(items: NDArray[Any], position: Any) -> Any:
    """The item that a loop now at this position should prefetch for."""
    later: Any = np.int64(position) + _AHEAD
    return items[min(later, len(items) - 1)]


def _instruction(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        to_read, to_keep, is_data = map(ir.IntType(32), (0, 3, 1))
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[to_read.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(function, [address, to_read, to_keep, is_data])

    return types.void(array, types.uint64), emit


prefetch: Any = intrinsic(_instruction)
"""`prefetch(array, n)` starts to fetch `array.flat[n]`. A position out of range does no harm."""
