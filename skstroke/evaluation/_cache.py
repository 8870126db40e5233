"""Finished trials on disk, from which a study resumes."""

import os
from typing import Any

import joblib
import sklearn
from sklearn.base import clone
from sklearn.utils.validation import check_memory

from skstroke._utils.version import __version__
from skstroke.evaluation._splits import Fold
from skstroke.evaluation._trial import Data, Trial


class TrialCache:
    """Finished trials. Only the calling process touches it, so workers need no shared disk."""

    def __init__(self, memory: Any, data: Data) -> None:
        memory = check_memory(os.fspath(memory) if isinstance(memory, os.PathLike) else memory)
        self._store = memory.cache(_stored, ignore=["trial"], verbose=0)
        self._in_use = memory.location is not None
        self._data_key = self._in_use and joblib.hash(data, coerce_mmap=True)

    def key(self, model: Any, fold: Fold) -> str:
        """Return what names this model's trial on this fold of the data."""
        versions = __version__, sklearn.__version__
        return joblib.hash((versions, self._data_key, clone(model), fold)) if self._in_use else ""

    def get(self, key: str) -> Trial | None:
        """Return the trial, if it has been run."""
        return self._store(key, None) if self._store.check_call_in_cache(key, None) else None

    def put(self, key: str, trial: Trial) -> None:
        """Keep a trial."""
        self._store.call(key, trial)


def _stored(key: str, trial: Trial | None) -> Trial | None:
    """Let joblib, which stores only the results of calls, store `trial` under `key`."""
    return trial
