"""An exponential that vectorises, which a call into the C library does not."""

import math
from typing import Any

import numpy as np
from numba.extending import overload
from numba.np.numpy_support import as_dtype

from skstroke._utils.jit import jit

LOG2_E = 1 / math.log(2)

# Far below any tolerance, yet products of such values are not denormal, which would be slow.
_LOWEST_EXPONENT = -60


def _series(real: type[np.floating]) -> tuple[Any, ...]:
    """Return a polynomial for 2**x on [-1/2, 1/2], highest power first, as exact as `real`."""
    if real is np.float64:
        return tuple(math.log(2) ** power / math.factorial(power) for power in range(12, -1, -1))
    fitted = np.polynomial.Chebyshev.interpolate(np.exp2, 6, domain=(-0.5, 0.5))
    return tuple(fitted.convert(kind=np.polynomial.Polynomial).coef[::-1].astype(real))


def _exp2(exponent: Any) -> Any:
    raise NotImplementedError("Only compiled code can call this.")


@overload(_exp2, jit_options={"fastmath": {"contract"}, "forceinline": True}, strict=False)
def _exp2_in_precision_of(exponent: Any) -> Any:
    real = as_dtype(exponent).type
    leading, *others = _series(real)
    coefficients = tuple(others)

    def exp2(exponent: Any) -> Any:
        exponent = min(max(exponent, real(_LOWEST_EXPONENT)), real(0))
        whole = np.rint(exponent)
        power = leading
        for coefficient in coefficients:
            power = power * (exponent - whole) + coefficient
        # 2**whole is a float32 whose exponent field is written directly.
        return power * np.int32((np.int32(whole) + 127) << 23).view(np.float32)

    return exp2


@jit
def exp2_in_place(exponents: np.ndarray) -> None:
    """Raise 2 to each of the `exponents`, which are first clipped to [-60, 0]."""
    for i in range(len(exponents)):
        exponents[i] = _exp2(exponents[i])


@jit
def tanh_in_place(values: np.ndarray) -> None:
    """Replace each value by its hyperbolic tangent, to within one rounding error of 1."""
    one, factor = values.dtype.type(1), values.dtype.type(-2 * LOG2_E)
    for i in range(len(values)):
        decay = _exp2(factor * abs(values[i]))
        values[i] = np.copysign((one - decay) / (one + decay), values[i])
