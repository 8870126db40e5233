"""What the bits of a chromosome mean: a code for each parameter, then a bit for each feature."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from skstroke._utils.validation import check_number


class Candidate(NamedTuple):
    """A decoded chromosome. Chromosomes that mean the same have the same `key`."""

    params: dict[str, Any]
    support: np.ndarray
    key: tuple[tuple[float, ...], bytes]


class Genome:
    """The layout of the chromosomes for a `param_space` and `n_features` (0 for no mask)."""

    def __init__(self, param_space: Any, n_bits: int, scale: str, n_features: int) -> None:
        if not isinstance(param_space, Mapping):
            raise ValueError(f"param_space must be a dict; got {param_space!r}.")
        self.space = {name: _check_values(name, values) for name, values in param_space.items()}
        self.is_logarithmic = scale == "log"
        self.place_values = 2 ** np.arange(n_bits, dtype=np.int64)[::-1]
        self.n_param_bits = n_bits * len(self.space)
        self.length = self.n_param_bits + n_features
        if not self.length:
            raise ValueError("Nothing to search: give a param_space, or set select_features=True.")

    def repair(self, chromosomes: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
        """Give a random feature to each chromosome that has none."""
        masks = chromosomes[:, self.n_param_bits :]
        if masks.size:
            empty = np.flatnonzero(~masks.any(axis=1))
            masks[empty, rng.randint(masks.shape[1], size=len(empty))] = True
        return chromosomes

    def decode(self, chromosome: np.ndarray) -> Candidate:
        """Return the parameters and the features that a chromosome stands for."""
        genes, support = np.split(chromosome, [self.n_param_bits])
        codes = genes.reshape(-1, len(self.place_values)) @ self.place_values
        n_codes = 2 ** len(self.place_values)
        params, numbers = {}, []
        for (name, values), code in zip(self.space.items(), codes.tolist(), strict=True):
            if isinstance(values, list):
                number = code * len(values) // n_codes
                params[name] = values[number]
            else:
                params[name] = number = self._between(values, code / (n_codes - 1))
            numbers.append(number)
        return Candidate(params, support.copy(), (tuple(numbers), np.packbits(support).tobytes()))

    def _between(self, ends: tuple[float, float], share: float) -> float:
        low, high = ends
        if self.is_logarithmic and low > 0:
            value = low ** (1 - share) * high**share
        else:
            value = low + (high - low) * share
        value = float(min(max(value, low), high))
        return round(value) if isinstance(low, Integral) and isinstance(high, Integral) else value


def _check_values(name: str, values: Any) -> Any:
    """Return a range as a tuple, or choices as a list."""
    if isinstance(values, list | range | np.ndarray) and len(values):
        return list(values)
    if not (isinstance(values, tuple) and [isinstance(end, Real) for end in values] == [True] * 2):
        raise ValueError(
            f"param_space[{name!r}] must be a range (low, high) or a list of choices; "
            f"got {values!r}."
        )
    check_number(f"The lower end of {name}", values[0])
    check_number(f"The upper end of {name}", values[1], at_least=values[0])
    return values
