"""Records: objects as a name and plain state, which need no class until they are built."""

import copy
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd
import scipy.stats
from skops.io.exceptions import UntrustedTypesFoundException

from skstroke._persistence._trust import is_trusted

_DISTRIBUTION = scipy.stats.rv_continuous | scipy.stats.rv_discrete


@dataclass(eq=False)
class Record:
    """One of skstroke's estimators, or a distribution of `scipy.stats`, as a file holds it.

    `name` is its import path. `state` is what `__setstate__` takes: parameters and fitted state.
    """

    name: str
    state: dict[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (self.name, self.state)


def make_storable(value: Any) -> Any:
    """Return `value`, or a stand-in if skops could not store it safely as it is."""
    if isinstance(value, pd.Index):  # Such as the columns of a ColumnTransformer.
        return value.tolist()
    attributes = getattr(value, "__dict__", {})
    if isinstance(attributes.get("dist"), _DISTRIBUTION):
        # A distribution's own state holds source code, which its `__setstate__` would run.
        name = value.dist.name
        if type(getattr(scipy.stats, name, None)) is not type(value.dist):
            raise ValueError("only the distributions that scipy.stats names can be stored.")
        return Record(f"scipy.stats.{name}", {"args": value.args, "kwds": value.kwds})
    is_request = type(value).__module__ == "sklearn.utils._metadata_requests"
    if is_request and not isinstance(attributes.get("owner", ""), str):
        # A request refers back to its estimator, to name it in messages. skops follows no cycles.
        value = copy.copy(value)
        value.owner = type(value.owner).__name__
    return value


def build(value: Any) -> Any:
    """Return the object that a record of the current format stands for, and all else as it is."""
    if not isinstance(value, Record):
        return value
    module, _, name = value.name.rpartition(".")
    if module == "scipy.stats" and isinstance(getattr(scipy.stats, name, None), _DISTRIBUTION):
        return getattr(scipy.stats, name)(*value.state["args"], **value.state["kwds"])
    if not is_trusted(value.name):
        raise UntrustedTypesFoundException([value.name])
    kind = getattr(import_module(module), name)
    estimator = kind.__new__(kind)
    estimator.__setstate__(value.state)
    return estimator
