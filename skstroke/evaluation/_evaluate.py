"""Run every model on every fold."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.utils import check_consistent_length
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from skstroke._utils.validation import check_number, encode_labels
from skstroke.evaluation._cache import TrialCache
from skstroke.evaluation._splits import Fold, cross_validation, hold_out
from skstroke.evaluation._study import Study
from skstroke.evaluation._trial import Data, Trial, rehearse, run_trial

Task = tuple[str, int]  # A model's name and a fold's number.


def evaluate(
    models: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    writers: Any = None,
    test: tuple[Any, Any] | None = None,
    top_k: int = 5,
    memory: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
) -> Study:
    """Compare classifiers on the same folds: their accuracy, their cost and their mistakes.

    Parameters
    ----------
    models : dict of str to estimator, or one estimator
        The classifiers by name. They are cloned, never fitted themselves.
    X : Ink, images, or anything else that the models take
        The samples.
    y : array-like of shape (n_samples,)
        The labels. Samples whose label is missing are left out.
    cv : int, splitter or iterable of (train, test), default=5
        The number of folds, which is lowered if the data cannot fill them.
    writers : DataFrame or array-like of shape (n_samples,), optional
        Keep each writer to one side of every fold. Pass the `meta` of `read_ink`, whose samples
        without a writer are grouped by file, or each sample's writer. Without this, folds are
        stratified by class.
    test : (X, y), optional
        Test on this set, after training on all of `X`, instead of cross-validating.
    top_k : int, default=5
        How many guesses a model has for `top_k_accuracy`.
    memory : path or joblib.Memory, optional
        Keep each finished fold here, so that a study that was stopped, or that gains a model,
        runs only what is missing. Other data, folds or parameters run anew.
    random_state : int, RandomState instance or None, default=0
        Shuffles stratified folds. It is fixed, so that separate studies share their folds.
    n_jobs : int, optional
        The number of fits at a time, through joblib. Times compare best with one.
    verbose : bool, default=True
        Show progress on standard error.

    Returns
    -------
    study : Study
        Tidy tables of the results, with the split that was used. Print it for a report.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from skstroke.evaluation import evaluate
    >>> models = {"1-NN": KNeighborsClassifier(1), "Bayes": GaussianNB()}
    >>> study = evaluate(models, *load_digits(return_X_y=True), verbose=False)
    >>> study.summary[["model", "accuracy"]].round(2)
       model  accuracy
    0   1-NN      0.99
    1  Bayes      0.85
    """
    named = models if isinstance(models, Mapping) else {type(models).__name__: models}
    if not named or not all(hasattr(model, "fit") for model in named.values()):
        raise ValueError("models must be a classifier, or a dict of classifiers by name.")
    check_number("top_k", top_k, integer=True, at_least=1)
    y = _check_labels(X, y)
    if test is None:
        check_consistent_length(y, writers)
        split, labels = cross_validation(y, cv, writers, random_state), _without_gaps(y)
        data = Data(X, labels, X, labels)
    elif writers is not None or cv != 5:
        raise ValueError("A test set is the split, so cv and writers cannot go with it.")
    elif not isinstance(test, tuple | list) or len(test) != 2:
        raise ValueError("test must be a pair: (X_test, y_test).")
    else:
        split = hold_out(y, y_test := _check_labels(*test))
        data = Data(X, _without_gaps(y), test[0], _without_gaps(y_test))

    trials = _run_trials(named, data, split.folds, TrialCache(memory, data), n_jobs, verbose)
    predictions, costs = [], []
    for name, (number, (train, tested)) in product(named, enumerate(split.folds)):
        predicted, ranks, fit_seconds, predict_seconds = trials[name, number]
        task = {"model": name, "fold": number}
        answers = {"true": data.y_test[tested], "predicted": predicted, "rank": ranks}
        predictions.append(pd.DataFrame({**task, "sample": tested, **answers}))
        sizes = {"n_train": len(train), "n_test": len(tested)}
        costs.append(
            {**task, **sizes, "fit_seconds": fit_seconds, "predict_seconds": predict_seconds}
        )
    return Study(
        pd.concat(predictions, ignore_index=True),
        pd.DataFrame(costs),
        n_classes=pd.Series(y).nunique(),
        top_k=top_k,
        split=split.description,
        notes=split.notes,
    )


def _check_labels(X: Any, y: Any) -> np.ndarray:
    if np.ndim(y) != 1:
        raise ValueError(f"y must hold one label for each sample, but its shape is {np.shape(y)}.")
    check_consistent_length(X, y)
    labels = pd.Series(y, dtype=object)  # As floats, large integers beside a NaN would merge.
    if infer_dtype(labels).startswith("mixed"):
        encode_labels(labels.dropna())  # Raises with a clearer message than a splitter's.
    return (labels if labels.hasnans else pd.Series(y).infer_objects()).to_numpy()


def _without_gaps(y: np.ndarray) -> np.ndarray:
    """Fill in missing labels, which no fold uses, so that integers are no longer objects."""
    if not (missing := pd.isna(y)).any():
        return y
    return pd.Series(np.where(missing, y[missing.argmin()], y)).convert_dtypes().to_numpy()


def _run_trials(
    models: Mapping[str, Any],
    data: Data,
    folds: list[Fold],
    cache: TrialCache,
    n_jobs: int | None,
    verbose: bool,
) -> dict[Task, Trial]:
    # Models take turns, so that a machine that slows down for a while slows them all.
    keys = {
        (name, number): cache.key(model, fold)
        for number, fold in enumerate(folds)
        for name, model in models.items()
    }
    trials = {task: trial for task, key in keys.items() if (trial := cache.get(key))}
    pending = [task for task in keys if task not in trials]
    with tqdm(
        desc="Warming up", total=len(keys), initial=len(trials), unit="fit", disable=not verbose
    ) as progress:
        for name in dict(pending):
            rehearse(models[name], data, folds[0])
        progress.set_description("Evaluating")
        for task, trial in Parallel(n_jobs=n_jobs, return_as="generator_unordered")(
            delayed(_run_task)((name, number), models[name], data, folds[number])
            for name, number in pending
        ):
            cache.put(keys[task], trial)
            trials[task] = trial
            progress.update()
    return trials


def _run_task(task: Task, model: Any, data: Data, fold: Fold) -> tuple[Task, Trial]:
    try:
        return task, run_trial(model, data, fold)
    except Exception as error:
        error.add_note(f"This was model {task[0]!r} on fold {task[1]}.")
        raise
