"""Kernel values between *panels*: groups of `LANES` points, stored feature by feature.

BLAS would copy both sides into such a layout for each product, and pass over the result twice.
With the short points that are usual here, that takes a third of its time. So points are gathered
as panels in the first place, and two panels are multiplied in the processor's vector registers.
Every value is summed in the same order, wherever its points stand in a batch.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from skstroke._utils.jit import jit
from skstroke.svm._solver.kernel import LANES, aligned_empty, finish_products, padded

_CACHED_BYTES = 1 << 18  # Points that stay in the processor's cache while the centres pass by.
_INDEX, _LANE = ir.IntType(64), ir.IntType(32)


def _emit_product(
    builder: Any, left: list[Any], left_step: int, right: Any, depth: Any, targets: list[Any]
) -> None:
    """Emit the products of some points with a cache line's worth of a panel's points.

    `left` holds each point's address, and its entries are `left_step` apart. Each of the `targets`
    gets one point's products. LLVM splits the vectors into registers of the processor's size.
    """
    real = right.type.pointee
    bits = 32 if real == ir.FloatType() else 64
    vector = ir.VectorType(real, 512 // bits)
    zeros, first_lane = vector(None), ir.VectorType(_LANE, vector.count)(None)
    multiply_add = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(vector, [vector] * 3),
        f"llvm.fmuladd.v{vector.count}f{bits}",
    )
    totals = [cgutils.alloca_once_value(builder, zeros) for _ in left]

    def add_entry(left_entry: Any, right_entry: Any) -> None:
        address = builder.gep(right, [builder.mul(right_entry, _INDEX(LANES))])
        lanes = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
        for point, total in zip(left, totals, strict=True):
            entry = builder.load(builder.gep(point, [builder.mul(left_entry, _INDEX(left_step))]))
            entry = builder.insert_element(zeros, entry, _LANE(0))
            factors = builder.shuffle_vector(entry, zeros, first_lane), lanes
            builder.store(builder.call(multiply_add, [*factors, builder.load(total)]), total)

    n_features, last = builder.sub(depth, _INDEX(2)), builder.sub(depth, _INDEX(1))
    with cgutils.for_range(builder, n_features) as loop:
        add_entry(loop.index, loop.index)
    # The last two entries meet crosswise, as `kernel` explains. A single point is on the left,
    # where a centre is otherwise, so it takes them in reverse to be rounded alike.
    for entries in [(last, n_features), (n_features, last)][:: -1 if len(left) == 1 else 1]:
        add_entry(*entries)
    for total, target in zip(totals, targets, strict=True):
        builder.store(builder.load(total), builder.bitcast(target, vector.as_pointer()), align=4)


def _row_groups(features: str) -> list[range]:
    """Divide a panel into groups whose totals fit in the registers of a processor."""
    if "+avx512f" in features:
        return [range(LANES)]
    if "+avx" in features:
        return [range(6), range(6, 11), range(11, LANES)]
    return [range(at, at + 4) for at in range(0, LANES, 4)]


def _product(is_single_point: bool) -> Any:
    """Return a compiled function `(left, i, right, j, values, start, stride)`.

    It multiplies the panels `left[i]` and `right[j]`, or only the first point of the former. The
    products of its point `k` go to `values[start + k * stride :]`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, values = (
            context.make_array(signature.args[k])(context, builder, arguments[k]) for k in (0, 2, 4)
        )
        i, j, start, stride = (arguments[k] for k in (1, 3, 5, 6))
        depth = builder.extract_value(left.shape, 1)
        size = builder.mul(depth, _INDEX(LANES))
        points = builder.gep(left.data, [builder.mul(i, size)])
        panel = builder.gep(right.data, [builder.mul(j, size)])
        groups = [range(1)] if is_single_point else _row_groups(context.codegen().magic_tuple()[2])
        step = _INDEX(512 // signature.args[0].dtype.bitwidth)
        with cgutils.for_range_slice(builder, _INDEX(0), _INDEX(LANES), step) as (lane, _):
            corner = builder.gep(values.data, [builder.add(start, lane)])
            for group in groups:
                sources = [builder.gep(points, [_INDEX(k)]) for k in group]
                targets = [builder.gep(corner, [builder.mul(stride, _INDEX(k))]) for k in group]
                _emit_product(builder, sources, LANES, builder.gep(panel, [lane]), depth, targets)

    def multiply(
        _: Any, left: Any, i: Any, right: Any, j: Any, values: Any, at: Any, by: Any
    ) -> Any:
        index = types.int64
        if left.dtype == right.dtype == values.dtype and left.layout == right.layout == "C":
            return types.void(left, index, right, index, values, index, index), generate
        return None

    return intrinsic(multiply)


_multiply_panels, _multiply_point = _product(False), _product(True)


@jit
def gather(points: np.ndarray, rows: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Copy `points[rows]` as panels in the precision of `like`, padded with the last row.

    The result has shape `(n_panels, depth, LANES)`, where `depth` is the length of a point.
    """
    size, depth = padded(len(rows)), points.shape[1]
    panels = aligned_empty(size * depth, like).reshape(size // LANES, depth, LANES)
    last = len(rows) - 1
    for i in range(0, size, 4):  # Four rows at a time, so that their cache misses overlap.
        panel, lane = np.uint64(i // LANES), i & (LANES - 1)
        a, b = np.uint64(rows[min(i, last)]), np.uint64(rows[min(i + 1, last)])
        c, d = np.uint64(rows[min(i + 2, last)]), np.uint64(rows[min(i + 3, last)])
        for k in range(depth):
            panels[panel, k, lane], panels[panel, k, lane + 1] = points[a, k], points[b, k]
            panels[panel, k, lane + 2], panels[panel, k, lane + 3] = points[c, k], points[d, k]
    return panels


@jit
def kernel_values(
    centers: np.ndarray, points: np.ndarray, n_points: int, degree: int, buffer: np.ndarray
) -> np.ndarray:
    """Return the kernel between two arrays of panels, stored in `buffer`.

    It has a row for each centre. Both sides keep their padding, unless `n_points` is 1.
    """
    width = 1 if n_points == 1 else len(points) * LANES
    values = buffer[: len(centers) * LANES * width]
    if n_points == 1:
        for i in range(len(centers)):
            _multiply_point(points, 0, centers, i, values, i * LANES, 0)
    else:
        step = _CACHED_BYTES // points.strides[0] + 1
        for first in range(0, len(points), step):
            for i in range(len(centers)):
                for j in range(first, min(first + step, len(points))):
                    _multiply_panels(centers, i, points, j, values, (i * width + j) * LANES, width)
    finish_products(values, degree)
    return values.reshape(len(centers) * LANES, width)
