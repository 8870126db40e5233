"""Finished trials on disk, from which a study resumes."""

import os
from contextlib import suppress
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
        # `memory.cache` would add JSON files, which in a folder of data are taken for ink.
        self._store = memory.store_backend
        self._in_use = self._store is not None
        self._data_key = self._in_use and joblib.hash(data, coerce_mmap=True)

    def key(self, model: Any, fold: Fold) -> str:
        """Return what names this model's trial on this fold of the data."""
        versions = __version__, sklearn.__version__
        return joblib.hash((versions, self._data_key, clone(model), fold)) if self._in_use else ""

    def get(self, key: str) -> Trial | None:
        """Return the trial, if it has been run."""
        if self._in_use:
            with suppress(Exception):  # Missing, or damaged, for which pickle may raise anything.
                return self._store.load_item(["skstroke", key], verbose=0)
        return None

    def put(self, key: str, trial: Trial) -> None:
        """Keep a trial."""
        if self._in_use:
            self._store.dump_item(["skstroke", key], trial, verbose=0)
