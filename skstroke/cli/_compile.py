"""`skstroke compile`."""

import time
import warnings
from argparse import Namespace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics.pairwise import rbf_kernel

from skstroke._recognizers import DigitClassifier, SymbolClassifier
from skstroke._utils.jit import is_cached
from skstroke.cli._data import report
from skstroke.datasets import make_symbols
from skstroke.features import with_context
from skstroke.image import Granulometry, ImageAugmenter, ImageNormalizer, Zoning
from skstroke.multiclass import TreeDecompositionClassifier
from skstroke.neighbors import (
    AssociativeMemoryClassifier,
    PrototypeClassifier,
    RBFNetworkClassifier,
    TangentNeighborsClassifier,
    tangent_distances,
)
from skstroke.preprocessing import InkPreprocessor
from skstroke.svm import SVC, KernelSVC, KernelSVCCV
from skstroke.tree import TwoingTreeClassifier


def run(args: Namespace) -> None:
    """Use every kernel on a little data, which leaves it compiled in the cache."""
    start = time.perf_counter()
    for name, use in ("SVM", _use_svms), ("ink", _use_ink), ("images", _use_images):
        report(f"Compiling for {name}")
        use()
    if not is_cached():
        raise OSError("The kernels could not be kept. Set NUMBA_CACHE_DIR to a writable folder.")
    print(f"Compiled in {time.perf_counter() - start:.0f} s")


def _use(model: Any, X: Any, y: Any) -> None:
    model.fit(X, y)
    for method in "transform", "predict", "decision_function":
        if hasattr(model, method):
            getattr(model, method)(X)


def _use_svms() -> None:
    # The solver's route depends on the size, the number of tasks and the kernel.
    for n_samples, n_classes in (100, 2), (100, 8), (3000, 2), (3000, 8):
        X, y = make_blobs(n_samples, 4, centers=n_classes, cluster_std=4, random_state=0)
        for kernel in "rbf", "linear":
            _use(KernelSVC(kernel=kernel, cache_size=10), X, y)
        _use(KernelSVCCV(KernelSVC(multi_class="ovo"), {"C": [1]}, cv=2), X, y)
    for kernel in "poly", "sigmoid":
        _use(KernelSVC(kernel=kernel), X[:100], y[:100])
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        _use(svc := SVC(probability=True), X[:100], y[:100])
    svc.predict_proba(X[:1])
    # Many classes share their scans, and so fine a tolerance takes double precision.
    many = make_blobs(1500, 4, centers=60, random_state=0)
    for tol in 1e-3, 1e-7:
        model = KernelSVC(multi_class="ovo", cache_size=1, tol=tol)
        _use(model, *many)
        model.predict(many[0][:1])
    # One task, from long rows, sparse rows, a matrix and a narrow kernel.
    wide, y_wide = make_blobs(1100, 1000, centers=2, cluster_std=50, random_state=0)
    for tol in 1e-3, 1e-7:
        for kernel, samples in [
            ("rbf", wide),
            ("rbf", csr_array(wide * (wide > 80))),
            ("precomputed", rbf_kernel(wide, gamma=1e-6)),
            ("precomputed", rbf_kernel(wide, gamma=1e-6).astype(np.float32)),
        ]:
            KernelSVC(kernel=kernel, tol=tol).fit(samples, y_wide)
    KernelSVC(gamma=1, cache_size=1).fit(wide, y_wide)
    _use(TreeDecompositionClassifier(KernelSVC()), X[:100], y[:100])
    _use(TwoingTreeClassifier(), X, y)


def _use_ink() -> None:
    ink, y = make_symbols(40, n_classes=4, random_state=0, return_X_y=True)
    _use(InkPreprocessor(), ink, y)
    frame = with_context(ink, np.arange(len(ink)) // 4)
    _use(SymbolClassifier(context=True, tremor=True), frame, y)


def _use_images() -> None:
    X, y = (part[:200] for part in load_digits(return_X_y=True))
    for model in (
        DigitClassifier(augmenter=ImageAugmenter(1)),
        Granulometry(),
        Zoning(),
        AssociativeMemoryClassifier(),
        PrototypeClassifier(),
        RBFNetworkClassifier(),
        TangentNeighborsClassifier(),
    ):
        _use(model, X, y)
    tangent_distances(X, X[:1])
    digit = X[0].reshape(8, 8).repeat(4, axis=0).repeat(4, axis=1)
    in_box = np.pad(np.pad(digit, 4), 2, constant_values=16)
    ImageNormalizer().fit_transform([digit, in_box])
