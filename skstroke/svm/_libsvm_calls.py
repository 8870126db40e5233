"""libsvm's C interface, on NumPy arrays. Its own models hold pointers, and so cannot be stored."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from ctypes import POINTER, Structure, c_double
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

KERNELS = "linear", "poly", "rbf"  # In libsvm's order.

_NODE = np.dtype([("index", np.intc), ("value", np.float64)], align=True)
_RAND_LOCK = threading.Lock()  # Platt's cross-validation draws from the C library's one `rand`.


class Solution(NamedTuple):
    """The arrays of a libsvm model, in which the earlier class of each pair is positive."""

    vectors: np.ndarray
    n_support: np.ndarray
    coefs: np.ndarray
    rho: np.ndarray
    platt: np.ndarray  # Slopes, then offsets. It has no rows without probabilities.

    def is_consistent(self, n_classes: int, n_features: int) -> bool:
        """Check every size that libsvm relies on."""
        n_vectors, n_pairs = len(self.vectors), n_classes * (n_classes - 1) // 2
        return bool(
            n_classes >= 1
            and self.vectors.shape == (n_vectors, n_features)
            and self.n_support.shape == (n_classes,)
            and self.n_support.dtype.kind == "i"
            and ((self.n_support >= 0) & (self.n_support <= n_vectors)).all()
            and self.n_support.sum() == n_vectors
            and self.coefs.shape == (n_classes - 1, n_vectors)
            and self.rho.shape == (n_pairs,)
            and self.platt.shape in ((0, n_pairs), (2, n_pairs))
            and all(np.isfinite(array).all() for array in self)
        )


def train(
    X: np.ndarray, labels: np.ndarray, class_weights: np.ndarray, options: dict[str, Any], seed: int
) -> tuple[np.ndarray, Solution]:
    """Return the support rows and the model, for rising `labels` and `svm_parameter` fields."""
    svm, n_classes = _import_libsvm(), len(class_weights)
    problem = svm.svm_problem([], [])
    _fill(problem, l=len(X), y=labels, x=_as_nodes(X))
    parameter = svm.svm_parameter("-q")
    weighted = np.arange(n_classes)
    _fill(parameter, nr_weight=n_classes, weight_label=weighted, weight=class_weights, **options)
    with _one_thread(svm.libsvm), _RAND_LOCK if parameter.probability else nullcontext():
        if parameter.probability and hasattr(svm.libsvm, "srand"):
            svm.libsvm.srand(seed)
        model = svm.toPyModel(svm.libsvm.svm_train(problem, parameter))

    def copy(pointer: Any, length: int) -> np.ndarray:
        return np.array(pointer[:length], np.dtype(pointer._type_))

    n_pairs = n_classes * (n_classes - 1) // 2
    support = copy(model.sv_indices, model.l) - 1
    rows = [copy(row, model.l) for row in model.sv_coef[: n_classes - 1]]
    coefs = np.reshape(rows, (n_classes - 1, model.l))
    parts = [copy(part, n_pairs) for part in (model.probA, model.probB) if parameter.probability]
    platt = np.reshape(parts, (len(parts), n_pairs))
    n_support, rho = copy(model.nSV, n_classes), copy(model.rho, n_pairs)
    return support, Solution(X[support], n_support, coefs, rho, platt)


class Predictor:
    """A libsvm model that points into the arrays of a consistent `solution`."""

    def __init__(self, solution: Solution, kernel: dict[str, Any]) -> None:
        self._svm = _import_libsvm()
        self._model = self._svm.svm_model()
        self._n_classes, self._n_pairs = len(solution.n_support), len(solution.rho)
        _fill(self._model.param, **kernel)
        _fill(
            self._model,
            nr_class=self._n_classes,
            l=len(solution.vectors),
            SV=_as_nodes(solution.vectors),
            sv_coef=solution.coefs.astype(np.float64, copy=False),
            rho=solution.rho,
            label=np.arange(self._n_classes),
            nSV=solution.n_support,
            **dict(zip(("probA", "probB"), solution.platt, strict=False)),
        )

    def margins(self, X: np.ndarray) -> np.ndarray:
        """Return a column for each pair."""
        return self._call(self._svm.libsvm.svm_predict_values, X, self._n_pairs)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """Return a column for each class."""
        return self._call(self._svm.libsvm.svm_predict_probability, X, self._n_classes)

    def _call(self, function: Any, X: np.ndarray, width: int) -> np.ndarray:
        answers = np.empty((len(X), width))
        node, double = POINTER(self._svm.svm_node), POINTER(c_double)
        with _one_thread(self._svm.libsvm):
            for row, answer in zip(_as_nodes(X), answers, strict=True):
                function(self._model, row.ctypes.data_as(node), answer.ctypes.data_as(double))
        return answers


def _import_libsvm() -> ModuleType:
    try:
        from libsvm import svm
    except ImportError as error:
        raise ImportError('LibSVC needs libsvm-official: pip install "skstroke[libsvm]"') from error
    return svm


@contextmanager
def _one_thread(library: Any) -> Iterator[None]:
    """Switch off OpenMP for the calling thread: it crawls on busy cores and hangs after `fork`."""
    if not hasattr(library, "omp_set_num_threads"):
        yield
        return
    before = library.omp_get_max_threads()
    library.omp_set_num_threads(1)
    try:
        yield
    finally:
        library.omp_set_num_threads(before)


def _as_nodes(X: np.ndarray) -> np.ndarray:
    """Return rows of (index, value) pairs, each ended by the index -1."""
    nodes = np.zeros((len(X), X.shape[1] + 1), _NODE)
    nodes["index"] = [*range(1, X.shape[1] + 1), -1]
    nodes["value"][:, :-1] = X
    return nodes


def _fill(structure: Structure, **fields: Any) -> None:
    """Set the fields of a C structure, which then keeps alive the arrays that it points to."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            kind = type(getattr(structure, name))
            if value.ndim == 1:
                target = array = np.ascontiguousarray(value, kind._type_)
            else:  # C takes a table as the address of each row.
                array = np.ascontiguousarray(value)
                target = array.ctypes.data + array.strides[0] * np.arange(
                    len(array), dtype=np.uintp
                )
            vars(structure)[f"_{name}_arrays"] = array, target
            value = target.ctypes.data_as(kind)
        setattr(structure, name, value)
