"""Asking for memory ahead of its use. Scoring spends more time waiting for it than computing."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """In a compiled loop: start to fetch `array.flat[position]`. One out of range does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        to_read, to_keep, is_data = map(ir.IntType(32), (0, 3, 1))
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[to_read.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(function, [address, to_read, to_keep, is_data])

    return types.void(array, types.uint64), emit
