"""Gradient reconstruction for many tasks at once, from kernel values that they share."""

from functools import partial

import numpy as np

from skstroke._ink import take_ranges
from skstroke._utils.threads import map_cancellably
from skstroke.svm._solver.expansion import Expansion, SparseCoefs, weight_vectors
from skstroke.svm._solver.kernel import KernelData
from skstroke.svm._solver.state import DualState, record_gradient, sparse_coefs
from skstroke.svm._solver.sums import single_precision_limit


def scan(
    data: KernelData,
    state: DualState,
    n_seen: np.ndarray,
    tasks: np.ndarray,
    samples: np.ndarray,
    error: float,
    n_jobs: int | None,
) -> float:
    """Compute the gradients of `samples`, given in rising order, in `tasks` to within `error`.

    Only the first `n_seen[c]` samples of each class `c` have coefficients. Returns the number of
    kernel values per sample, as a share of what the tasks would have computed separately.
    """
    coding, n_classes = state.coding, len(n_seen)
    offsets, support, values = sparse_coefs(state, tasks, n_seen)
    centers, coefs = data, SparseCoefs(offsets, state.rows[support], values)
    if data.degree == 1:
        centers, coefs = weight_vectors(data, coefs)
    limit = single_precision_limit(centers, *coefs, error)
    labels = np.arange(n_classes).repeat(np.diff(state.class_offsets))
    segments, segment_offsets = take_ranges(coding.offsets, tasks)
    owners = np.arange(len(tasks)).repeat(np.diff(segment_offsets))
    segment_classes = coding.classes[segments]

    def scan_group(
        n_jobs: int | None, group: np.ndarray, cancelled: np.ndarray | None = None
    ) -> tuple[int, int]:
        """Scan samples that all take part in the same tasks."""
        label = labels[group[0]]
        here = np.flatnonzero(segment_classes == label)
        expansion = Expansion(centers, coefs, owners[here], limit)
        own_tasks, own_segments = tasks[owners[here]], segments[here] - label

        def record(places: np.ndarray, sums: np.ndarray) -> None:
            chunk = group[places]
            record_gradient(state, own_tasks, own_segments, chunk, labels[chunk], sums)

        expansion.visit(record, data, state.rows[group], n_jobs, cancelled)
        return len(expansion.centers), np.diff(coefs.offsets)[owners[here]].sum()

    # In one-vs-all every sample is in every task. In one-vs-one each class has its own tasks.
    if len(coding.classes) == coding.n_tasks * n_classes:
        groups = [samples] if len(samples) and len(tasks) else []
    else:
        by_class = np.split(samples, samples.searchsorted(state.class_offsets[1:-1]))
        groups = [by_class[c] for c in np.unique(segment_classes) if len(by_class[c])]
    # Threads go to the groups if there are enough to keep them busy, else to their chunks.
    if len(groups) > 8:
        counts = map_cancellably(partial(scan_group, 1), groups, n_jobs)
    else:
        counts = [scan_group(n_jobs, group) for group in groups]
    n_centers, n_terms = np.reshape(counts, (-1, 2)).sum(axis=0)
    return float(n_centers / max(n_terms, 1))
