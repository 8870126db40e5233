"""The state of many tasks: a coefficient and a slack for each sample of each.

Samples are sorted by class. A task is a run of *segments*, one for each of its classes, and
the segments of all tasks lie end to end in flat arrays.
"""

from typing import NamedTuple

import numpy as np

from skstroke._ink import offsets_from_counts
from skstroke._utils.decomposition import Coding
from skstroke._utils.jit import jit

BYTES_PER_MEMBER = 12
UNCHECKED, OPTIMAL, GAVE_UP = range(3)

_RECORD = np.dtype(
    [
        ("bias", "f8"),
        ("n_steps", "i8"),
        ("n_support", "i8"),
        ("status", "i1"),
        ("at_bound", "?"),
        ("needs_double", "?"),
    ],
    align=True,
)


class Ledger(NamedTuple):
    """Member `i` of segment `s` is sample `class_offsets[c] + i`, at `segment_offsets[s] + i`.

    Sample `k` is row `rows[k]` of the lifted data.
    """

    coding: Coding
    rows: np.ndarray
    class_offsets: np.ndarray
    segment_offsets: np.ndarray
    coef: np.ndarray
    slack: np.ndarray
    records: np.ndarray


class Members(NamedTuple):
    """The samples of one task. `bounds` is each one's C, with the sign of its label.

    `sizes` are those of the lifted rows, copied so that loops over the members vectorise.
    """

    rows: np.ndarray
    sizes: np.ndarray
    bounds: np.ndarray
    coef: np.ndarray
    slack: np.ndarray


def new_ledger(coding: Coding, rows: np.ndarray, class_sizes: np.ndarray) -> Ledger:
    """Return the state in which every coefficient is zero."""
    segment_offsets = offsets_from_counts(class_sizes[coding.classes])
    size = segment_offsets[-1]
    return Ledger(
        coding,
        rows,
        offsets_from_counts(class_sizes),
        segment_offsets,
        np.full(size, 0.0),  # Pages of np.zeros fault twice if they are read before written.
        np.full(size, -1, np.float32),
        np.zeros(coding.n_tasks, _RECORD),
    )


@jit
def load_members(
    ledger: Ledger, task: int, sizes: np.ndarray, costs: np.ndarray, n_seen: np.ndarray
) -> Members:
    """Copy out a task's state for the first `n_seen[c]` samples of each class `c`."""
    coding = ledger.coding
    size = 0
    for segment in range(coding.offsets[task], coding.offsets[task + 1]):
        size += n_seen[coding.classes[segment]]
    rows, slack = np.empty(size, np.int64), np.empty(size, np.float32)
    own_sizes, bounds, coef = np.empty(size), np.empty(size), np.empty(size)
    at = 0
    for segment in range(coding.offsets[task], coding.offsets[task + 1]):
        label, sign = coding.classes[segment], coding.signs[segment]
        row, place = ledger.class_offsets[label], ledger.segment_offsets[segment]
        for i in range(n_seen[label]):
            k, source = np.uint64(at + i), np.uint64(place + i)
            rows[k], bounds[k] = ledger.rows[np.uint64(row + i)], sign * costs[np.uint64(row + i)]
            coef[k], slack[k] = ledger.coef[source], ledger.slack[source]
        at += n_seen[label]
    for i in range(size):
        own_sizes[i] = sizes[np.uint64(rows[i])]
    return Members(rows, own_sizes, bounds, coef, slack)


@jit
def store_members(ledger: Ledger, task: int, members: Members, n_seen: np.ndarray) -> None:
    """Write back what `load_members` gave."""
    coding = ledger.coding
    _, _, bounds, coef, slack = members
    at = n_support = n_bounded = 0
    for segment in range(coding.offsets[task], coding.offsets[task + 1]):
        count, place = n_seen[coding.classes[segment]], ledger.segment_offsets[segment]
        for i in range(count):
            k, target = np.uint64(at + i), np.uint64(place + i)
            ledger.coef[target], ledger.slack[target] = coef[k], slack[k]
            n_support += coef[k] != 0
            n_bounded += coef[k] == bounds[k]
        at += count
    ledger.records[task].n_support, ledger.records[task].at_bound = n_support, n_bounded > 0


@jit
def sparse_coefs(
    ledger: Ledger, tasks: np.ndarray, n_seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the non-zero coefficients of `tasks` as offsets, sample rows and values."""
    coding = ledger.coding
    offsets = np.empty(len(tasks) + 1, np.int64)
    offsets[0] = 0
    for position, task in enumerate(tasks):
        offsets[position + 1] = offsets[position] + ledger.records[task].n_support
    rows, coefs = np.empty(offsets[-1] + 1, np.int64), np.empty(offsets[-1] + 1)
    count = 0
    for task in tasks:
        for segment in range(coding.offsets[task], coding.offsets[task + 1]):
            label, place = coding.classes[segment], ledger.segment_offsets[segment]
            for i in range(n_seen[label]):
                value = ledger.coef[np.uint64(place + i)]
                rows[count], coefs[count] = ledger.class_offsets[label] + i, value
                count += value != 0
    return offsets, rows[:count], coefs[:count]


def set_coefs(ledger: Ledger, tasks: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """Give sample `rows[e]` the non-zero coefficient `values[e]` in task `tasks[e]`."""
    coding, n_classes = ledger.coding, len(ledger.class_offsets) - 1
    labels = ledger.class_offsets.searchsorted(rows, "right") - 1
    keys = np.arange(coding.n_tasks).repeat(np.diff(coding.offsets)) * n_classes + coding.classes
    segments = keys.searchsorted(tasks * n_classes + labels)
    ledger.coef[ledger.segment_offsets[segments] + rows - ledger.class_offsets[labels]] = values
    ledger.records["n_support"] = np.bincount(tasks, minlength=coding.n_tasks)


@jit
def record_slack(
    ledger: Ledger,
    tasks: np.ndarray,
    segments: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Turn the kernel `sums` of `tasks` at `rows` into slack.

    The segment of class `labels[i]` in task `tasks[t]` is `segments[t] + labels[i]`.
    """
    for t, task in enumerate(tasks):
        bias = ledger.records[task].bias
        for i, row in enumerate(rows):
            segment = segments[t] + labels[i]
            place = ledger.segment_offsets[segment] + row - ledger.class_offsets[labels[i]]
            ledger.slack[place] = ledger.coding.signs[segment] * (sums[t, i] + bias) - 1
