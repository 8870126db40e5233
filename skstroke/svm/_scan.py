"""Where samples stand in many tasks, from kernel values that the tasks share."""

from functools import partial

import numpy as np

from skstroke._ink import take_ranges
from skstroke._utils.threads import map_cancellably
from skstroke.svm._expansion import Expansion, SparseCoefs
from skstroke.svm._kernel import Lifted
from skstroke.svm._ledger import Ledger, record_slack, sparse_coefs
from skstroke.svm._linear import weight_vectors
from skstroke.svm._terms import single_precision_limit


def scan(
    lifted: Lifted,
    ledger: Ledger,
    n_seen: np.ndarray,
    tasks: np.ndarray,
    samples: np.ndarray,
    error: float,
    n_jobs: int | None,
) -> float:
    """Compute the slack in `tasks` of the rising `samples`, to within `error`.

    Only the first `n_seen[c]` samples of each class `c` have coefficients. Returns the cost, as a
    share of what the tasks would have spent on their own.
    """
    coding, n_classes = ledger.coding, len(n_seen)
    offsets, support, values = sparse_coefs(ledger, tasks, n_seen)
    centers, coefs = lifted, SparseCoefs(offsets, ledger.rows[support], values)
    if lifted.degree == 1:
        centers, coefs = weight_vectors(lifted, coefs)
    limit = single_precision_limit(centers, *coefs, error)
    labels = np.arange(n_classes).repeat(np.diff(ledger.class_offsets))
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
            record_slack(ledger, own_tasks, own_segments, chunk, labels[chunk], sums)

        expansion.visit(record, lifted, ledger.rows[group], n_jobs, cancelled)
        return len(expansion.centers), np.diff(coefs.offsets)[owners[here]].sum()

    if len(coding.classes) == coding.n_tasks * n_classes:
        groups = [samples] if len(samples) and len(tasks) else []
    else:
        by_class = np.split(samples, samples.searchsorted(ledger.class_offsets[1:-1]))
        groups = [by_class[c] for c in np.unique(segment_classes) if len(by_class[c])]
    # Threads go to the groups if there are enough to keep them busy, else to their chunks.
    if len(groups) > 8:
        counts = map_cancellably(partial(scan_group, 1), groups, n_jobs)
    else:
        counts = [scan_group(n_jobs, group) for group in groups]
    n_centers, n_terms = np.reshape(counts, (-1, 2)).sum(axis=0)
    return float(n_centers / max(n_terms, 1))
