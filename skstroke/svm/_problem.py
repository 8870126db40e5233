"""A labelled, weighted training set as the solvers want it, and the choice between them."""

from collections.abc import Iterator, Sequence

import numpy as np

from skstroke.multiclass._decomposition import encode
from skstroke.svm._gram import GramSolver, gram_matrix, gram_pays
from skstroke.svm._kernel import Kernel
from skstroke.svm._ledger import BYTES_PER_MEMBER
from skstroke.svm._solver import Guess, Settings, Solution, Solver, join_solutions
from skstroke.svm._staged import StagedSolver


class Problem:
    """The binary tasks that a decomposition makes of some rows of a data set.

    Samples of no weight are left out, and so are classes that have no others. The solvers'
    sample `i` is `rows[i]`, and their class `c` is `classes[c]`.
    """

    def __init__(
        self, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, decomposition: str
    ) -> None:
        # Shuffled, so that the first samples of a class are a fair sample of it.
        order = np.random.default_rng(0).permutation(np.flatnonzero(weights))
        order = order[np.argsort(labels[order], kind="stable")]
        counts = np.bincount(labels[order])
        self.rows, self.weights, self.decomposition = rows[order], weights[order], decomposition
        self.classes = np.flatnonzero(counts)
        self.class_sizes = counts[self.classes]
        if len(self.classes) < 2:
            raise ValueError(
                "Training needs at least two classes with a weight above zero; "
                f"got {len(self.classes)} class."
            )
        self.coding = encode(decomposition, len(self.classes))

    def solve(
        self,
        X: np.ndarray,
        kernel: Kernel,
        Cs: Sequence[float],
        settings: Settings,
        *,
        guess: Guess | None = None,
        gram: np.ndarray | None = None,
    ) -> list[Solution]:
        """Solve for each of the rising `Cs`. `gram` is the kernel between all rows of `X`."""
        paths = []
        for first_task, solver in self._solvers(X, kernel, settings, gram):
            if guess is not None:
                solver.start_from(guess.slice(first_task, first_task + len(solver.ledger.records)))
            paths.append([solver.solve(C * self.weights) for C in Cs])
            del solver  # Or two ledgers would be alive at once.
        return [join_solutions(list(parts)) for parts in zip(*paths, strict=True)]

    def _solvers(
        self, X: np.ndarray, kernel: Kernel, settings: Settings, gram: np.ndarray | None
    ) -> Iterator[tuple[int, Solver]]:
        """Yield solvers for as many tasks at a time as memory allows, with their first task."""
        coding, sizes, rows = self.coding, self.class_sizes, self.rows
        if gram is None:
            lifted = kernel.lift(X[rows])
            if gram_pays(len(rows), coding.n_tasks, settings.memory):
                gram, rows = gram_matrix(lifted), np.arange(len(rows))
        ends = sizes[coding.classes].cumsum()[coding.offsets[1:] - 1] * BYTES_PER_MEMBER
        n_batches = min(-(-int(ends[-1]) // max(settings.memory, 1)), coding.n_tasks)
        stops = ends.searchsorted(np.arange(1, n_batches + 1) * ends[-1] // n_batches) + 1
        start = 0
        for stop in dict.fromkeys(stops.tolist()):
            batch = coding.slice(start, stop)
            if gram is None:
                yield start, StagedSolver(lifted, sizes, batch, settings)
            else:
                yield start, GramSolver(gram, rows, sizes, batch, settings)
            start = stop
