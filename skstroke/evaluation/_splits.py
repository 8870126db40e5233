"""Which samples each fold trains and tests on, and how to say so."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedKFold, check_cv

from skstroke._utils.validation import check_number

Fold = tuple[np.ndarray, np.ndarray]

_MIXED = "a writer may be on both sides, which flatters a model"
_APART = "no writer is on both sides"
_PARTLY_APART = "named writers are kept apart, but an unnamed one may be on both sides"
_UNNAMED = "no sample names its writer, so one may be on both sides"


class Split(NamedTuple):
    """The folds, their description, and whatever had to be adapted to the data."""

    folds: list[Fold]
    description: str
    notes: list[str]


def hold_out(y: np.ndarray, y_test: np.ndarray) -> Split:
    """Train on one set and test on another."""
    train, test = _labelled(y, "The training set"), _labelled(y_test, "The test set")
    notes = _note_unlabelled(len(y) + len(y_test) - len(train) - len(test))
    notes += _note_unseen([(train, test)], y, y_test)
    return Split([(train, test)], "a separate test set", notes)


def cross_validation(y: np.ndarray, cv: Any, writers: Any, random_state: Any) -> Split:
    """Split one set: by class, by writer, or as the splitter `cv` says."""
    labelled = _labelled(y, "The data")
    classes = pd.factorize(y)[0]
    notes = _note_unlabelled(len(y) - len(labelled))
    groups, overlap = None, _MIXED
    if writers is not None:
        groups, overlap = _group_by_writer(writers, labelled, notes)
    unit = "file" if overlap == _UNNAMED else "writer"

    if isinstance(cv, Integral):
        check_number("cv", cv, integer=True, at_least=2)
        if groups is None:
            folds = _stratify(classes[labelled], int(cv), random_state, notes)
            name = f"{len(folds)} stratified folds"
        else:
            folds = _keep_apart(groups[labelled], int(cv), unit, notes)
            name = f"{len(folds)} folds by {unit}"
        folds = [(labelled[train], labelled[test]) for train, test in folds]
    else:
        folds = _apply_splitter(cv, classes, groups)
        name = " ".join(repr(cv).split()) if hasattr(cv, "split") else "the given folds"
    notes += _note_unseen(folds, y, y)
    return Split(folds, f"{name} ({overlap})", notes)


def _stratify(classes: np.ndarray, n_folds: int, random_state: Any, notes: list[str]) -> list[Fold]:
    sizes = np.bincount(classes)
    if sizes.max() < 2:
        raise ValueError("Every class has one sample, which cannot both train and test a model.")
    if sizes.max() < n_folds:
        notes.append(f"Folds were cut from {n_folds} to {sizes.max()}, the largest class's size.")
        n_folds = int(sizes.max())
    if n_small := np.sum(sizes < n_folds):
        notes.append(
            f"Classes with fewer than {n_folds} samples ({n_small:,} of {len(sizes):,}) were kept, "
            "and are missing from some test folds."
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=random_state)
        return list(splitter.split(classes, classes))


def _keep_apart(groups: np.ndarray, n_folds: int, unit: str, notes: list[str]) -> list[Fold]:
    n_groups = len(np.unique(groups))
    if n_groups < 2:
        raise ValueError("A split by writer needs two writers, or two files that name none.")
    if n_groups < n_folds:
        notes.append(f"Folds were cut from {n_folds} to {n_groups}, one for each {unit}.")
    return list(GroupKFold(min(n_folds, n_groups)).split(groups, groups=groups))


def _apply_splitter(cv: Any, classes: np.ndarray, groups: np.ndarray | None) -> list[Fold]:
    positions = np.arange(len(classes))
    folds: list[Fold] = []
    for sides in check_cv(cv, classes, classifier=True).split(classes, classes, groups):
        train, test = (positions[side][classes[side] >= 0] for side in sides)
        if not len(train) or not len(test):
            raise ValueError(f"Fold {len(folds)} has no labelled sample to train or to test on.")
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise ValueError(
                "cv puts a writer on both sides of a fold. Pass a number of folds or a splitter "
                "of groups, such as LeaveOneGroupOut(), or leave out writers."
            )
        folds.append((train, test))
    if not folds:
        raise ValueError("cv gave no folds.")
    return folds


def _group_by_writer(
    writers: Any, labelled: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, str]:
    """Give each writer a number, and likewise each file whose samples name none.

    Also return what a split by these groups can claim about writers.
    """
    has_files = isinstance(writers, pd.DataFrame)
    if has_files and not {"writer", "source"} <= set(writers):
        raise ValueError("A DataFrame of writers needs the columns writer and source, as in meta.")
    groups, names = pd.factorize(pd.Series(writers["writer"] if has_files else writers))
    if n_anonymous := np.sum(groups[labelled] < 0):
        if not has_files:
            raise ValueError("Some writers are missing. Pass meta, to group those samples by file.")
        files = pd.factorize(writers["source"], use_na_sentinel=False)[0]
        groups = np.where(groups < 0, len(names) + files, groups)
        notes.append(
            f"Samples that name no writer ({n_anonymous:,} of {len(labelled):,}) were grouped by "
            "file. Whoever wrote several such files may be on both sides after all."
        )
        return groups, _PARTLY_APART if n_anonymous < len(labelled) else _UNNAMED
    return groups, _APART


def _labelled(y: np.ndarray, name: str) -> np.ndarray:
    positions = np.flatnonzero(pd.notna(y))
    if not len(positions):
        raise ValueError(f"{name} has no labelled sample.")
    return positions


def _note_unlabelled(count: int) -> list[str]:
    return [f"Samples without a label ({count:,}) were left out."] if count else []


def _note_unseen(folds: list[Fold], y: np.ndarray, y_test: np.ndarray) -> list[str]:
    unseen = np.concatenate([~pd.Index(y_test[test]).isin(y[train]) for train, test in folds])
    if unseen.all():
        raise ValueError(
            "No tested class is among the training classes. Check that the labels are spelled "
            "alike and, in a split by writer, that each class has several writers or files."
        )
    note = f"Test samples of a class unseen in training ({unseen.sum():,}) count as errors."
    return [note] if unseen.any() else []
