"""The state of many tasks: a coefficient and a gradient for each of their members.

A *member* is a sample as it takes part in one task. Samples are sorted by class, so a task's
members form one *segment* for each of its classes. The segments of all tasks lie end to end in flat
arrays. For example, one-vs-one on classes of 2, 3 and 1 samples has:

    task             0     1      2
    class            0  1  0  2   1   2
    segment_offsets  0  2  5  7   8  11  12
"""

from typing import NamedTuple

import numpy as np

from skstroke._ink import offsets_from_counts
from skstroke._utils.decomposition import Coding
from skstroke._utils.jit import jit

BYTES_PER_MEMBER = 12  # A float64 coefficient and a float32 gradient.
UNCHECKED, OPTIMAL, GAVE_UP = range(3)

_RECORD = np.dtype(
    [
        ("bias", "f8"),
        ("n_steps", "i8"),
        ("n_support", "i8"),
        ("status", "i1"),
        ("at_bound", "?"),  # Whether any coefficient has reached C.
        ("needs_double", "?"),
    ],
    align=True,
)


class DualState(NamedTuple):
    """The dual variables of all tasks, and a record of each task's progress.

    Member `i` of segment `s`, of class `c`, is sample `class_offsets[c] + i`. Its coefficient and
    gradient are at `segment_offsets[s] + i`. Sample `k` is row `rows[k]` of the kernel data.
    """

    coding: Coding
    rows: np.ndarray
    class_offsets: np.ndarray
    segment_offsets: np.ndarray
    coef: np.ndarray
    gradient: np.ndarray
    records: np.ndarray


class Members(NamedTuple):
    """A copy of one task's state. `bounds` is each member's C, with the sign of its label.

    `norms` are those of the kernel data, copied so that loops over the members vectorise.
    """

    rows: np.ndarray
    norms: np.ndarray
    bounds: np.ndarray
    coef: np.ndarray
    gradient: np.ndarray


def zero_state(coding: Coding, rows: np.ndarray, class_sizes: np.ndarray) -> DualState:
    """Return the state in which every coefficient is zero."""
    offsets = offsets_from_counts(class_sizes[coding.classes])
    # Not np.zeros, whose lazy pages fault once when first read and again when first written.
    coef, gradient = np.full(offsets[-1], 0.0), np.full(offsets[-1], -1, np.float32)
    records, class_offsets = np.zeros(coding.n_tasks, _RECORD), offsets_from_counts(class_sizes)
    return DualState(coding, rows, class_offsets, offsets, coef, gradient, records)


@jit
def load_members(
    state: DualState, task: int, norms: np.ndarray, costs: np.ndarray, n_seen: np.ndarray
) -> Members:
    """Copy out a task's state for the first `n_seen[c]` samples of each class `c`."""
    coding = state.coding
    size = 0
    for segment in range(coding.offsets[task], coding.offsets[task + 1]):
        size += n_seen[coding.classes[segment]]
    rows, gradient = np.empty(size, np.int64), np.empty(size, np.float32)
    own_norms, bounds, coef = np.empty(size), np.empty(size), np.empty(size)
    at = 0
    for segment in range(coding.offsets[task], coding.offsets[task + 1]):
        label, sign = coding.classes[segment], coding.signs[segment]
        row, place = state.class_offsets[label], state.segment_offsets[segment]
        for i in range(n_seen[label]):
            k, source = np.uint64(at + i), np.uint64(place + i)
            rows[k], bounds[k] = state.rows[np.uint64(row + i)], sign * costs[np.uint64(row + i)]
            coef[k], gradient[k] = state.coef[source], state.gradient[source]
        at += n_seen[label]
    for i in range(size):
        own_norms[i] = norms[np.uint64(rows[i])]
    return Members(rows, own_norms, bounds, coef, gradient)


@jit
def store_members(state: DualState, task: int, members: Members, n_seen: np.ndarray) -> None:
    """Write back what `load_members` gave."""
    coding = state.coding
    _, _, bounds, coef, gradient = members
    at = n_support = n_bounded = 0
    for segment in range(coding.offsets[task], coding.offsets[task + 1]):
        count, place = n_seen[coding.classes[segment]], state.segment_offsets[segment]
        for i in range(count):
            k, target = np.uint64(at + i), np.uint64(place + i)
            state.coef[target], state.gradient[target] = coef[k], gradient[k]
            n_support += coef[k] != 0
            n_bounded += coef[k] == bounds[k]
        at += count
    state.records[task].n_support, state.records[task].at_bound = n_support, n_bounded > 0


@jit
def sparse_coefs(
    state: DualState, tasks: np.ndarray, n_seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the non-zero coefficients of `tasks` as offsets, sample rows and values."""
    coding = state.coding
    offsets = np.empty(len(tasks) + 1, np.int64)
    offsets[0] = 0
    for position, task in enumerate(tasks):
        offsets[position + 1] = offsets[position] + state.records[task].n_support
    rows, coefs = np.empty(offsets[-1] + 1, np.int64), np.empty(offsets[-1] + 1)
    count = 0
    for task in tasks:
        for segment in range(coding.offsets[task], coding.offsets[task + 1]):
            label, place = coding.classes[segment], state.segment_offsets[segment]
            for i in range(n_seen[label]):
                value = state.coef[np.uint64(place + i)]
                rows[count], coefs[count] = state.class_offsets[label] + i, value
                count += value != 0  # A zero is overwritten, which is quicker than a branch.
    return offsets, rows[:count], coefs[:count]


def set_coefs(state: DualState, tasks: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """Give sample `rows[e]` the non-zero coefficient `values[e]` in task `tasks[e]`."""
    coding, n_classes = state.coding, len(state.class_offsets) - 1
    labels = state.class_offsets.searchsorted(rows, "right") - 1
    keys = np.arange(coding.n_tasks).repeat(np.diff(coding.offsets)) * n_classes + coding.classes
    segments = keys.searchsorted(tasks * n_classes + labels)
    state.coef[state.segment_offsets[segments] + rows - state.class_offsets[labels]] = values
    state.records["n_support"] = np.bincount(tasks, minlength=coding.n_tasks)


@jit
def record_gradient(
    state: DualState,
    tasks: np.ndarray,
    segments: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Store the gradients `y * (sums + bias) - 1` of the samples `rows` in `tasks`.

    The segment of class `labels[i]` in task `tasks[t]` is `segments[t] + labels[i]`.
    """
    for t, task in enumerate(tasks):
        bias = state.records[task].bias
        for i, row in enumerate(rows):
            segment = segments[t] + labels[i]
            place = state.segment_offsets[segment] + row - state.class_offsets[labels[i]]
            state.gradient[place] = state.coding.signs[segment] * (sums[t, i] + bias) - 1
