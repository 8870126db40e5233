"""Simulated people who write from templates, on devices that report integer coordinates."""

from typing import NamedTuple

import numpy as np

from skstroke._ink import Ink, ink_from_valid_arrays, offsets_from_counts, take_ranges
from skstroke.datasets._templates import LABELS, Templates, parse_templates

_BASELINE = 9  # Of the templates.
_IS_DIGIT = np.array([label.isdigit() for label in LABELS])
_IS_LETTER = np.array([label.isalpha() for label in LABELS])


class _Forms(NamedTuple):
    """How each symbol's writer always forms its class."""

    templates: np.ndarray
    bends: np.ndarray  # Of each control point.
    runs_backward: np.ndarray  # For each stroke of the template.
    is_order_reversed: np.ndarray


def write(
    classes: np.ndarray,
    expressions: np.ndarray,
    writers: np.ndarray,
    noise: float,
    rng: np.random.Generator,
) -> Ink:
    """Write a symbol of each class. An expression's symbols are consecutive, from left to right."""
    library, n_writers, n_symbols = parse_templates(), writers.max() + 1, len(classes)
    forms = _adopt_forms(library, classes, writers, rng)
    upright = np.tile(np.eye(2), (n_writers, 1, 1))
    upright[:, 0, 0] = np.exp(noise * rng.normal(0, 0.15, n_writers))  # Width.
    upright[:, 1, 0] = -noise * rng.normal(0.08, 0.15, n_writers)  # Slant.
    resolutions = np.exp(rng.uniform(np.log(6), np.log(100), n_writers))

    is_exponent = _IS_DIGIT[classes] & (rng.random(n_symbols) < 0.5)
    is_exponent &= np.append(False, _IS_LETTER[classes[:-1]] & (np.diff(expressions) == 0))
    # No symbol is ever quite the same twice.
    warps = upright[writers] @ (np.eye(2) + noise * rng.normal(0, 0.07, (n_symbols, 2, 2)))
    warps[is_exponent] *= 0.6
    bends = 0.22 * noise * (forms.bends + rng.standard_normal(forms.bends.shape))
    controls = (library.controls[forms.templates] + bends - (0, _BASELINE)) @ warps
    points, offsets = _trace(library, forms.templates, controls)

    places = _line_up(points[:, 0], offsets, expressions, rng)
    places[:, 1] += noise * rng.normal(0, 0.4, n_symbols) - 6 * is_exponent
    sizes = np.diff(offsets)
    points += places.repeat(sizes, axis=0)
    points *= resolutions[writers].repeat(sizes)[:, np.newaxis]
    return _in_writing_order(np.rint(points, out=points), library, forms)


def _adopt_forms(
    library: Templates, classes: np.ndarray, writers: np.ndarray, rng: np.random.Generator
) -> _Forms:
    """Settle each writer's own form of each class, with its stroke order and directions."""
    pairs, pair_of_symbol = np.unique(writers * len(LABELS) + classes, return_inverse=True)
    owners, kinds = np.divmod(pairs, len(LABELS))
    templates = rng.integers(library.class_offsets[kinds], library.class_offsets[kinds + 1])
    bends = rng.standard_normal((len(pairs), *library.controls.shape[1:]))
    contrariness = rng.uniform(0, 0.25, owners[-1] + 1)[owners, np.newaxis]
    is_unusual = rng.random((len(pairs), 1 + library.stroke_sizes.shape[1])) < contrariness
    habits = templates, bends, is_unusual[:, 1:], is_unusual[:, 0]
    return _Forms(*(habit[pair_of_symbol] for habit in habits))


def _trace(
    library: Templates, templates: np.ndarray, controls: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the points of the curves through `controls`, and where each symbol's begin."""
    sizes = library.stroke_sizes.sum(axis=1)
    order = templates.argsort(kind="stable")
    groups = offsets_from_counts(np.bincount(templates, minlength=len(sizes))).tolist()
    controls = controls[order]
    curves = [
        (basis @ controls[start:stop]).reshape(-1, 2)
        for basis, start, stop in zip(library.bases, groups, groups[1:], strict=False)
        if start < stop
    ]
    members, offsets = take_ranges(offsets_from_counts(sizes[templates[order]]), order.argsort())
    return np.concatenate(curves).take(members, axis=0), offsets


def _line_up(
    xs: np.ndarray, offsets: np.ndarray, expressions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the shifts that set each expression's symbols side by side, somewhere on the page."""
    left, right = np.minimum.reduceat(xs, offsets[:-1]), np.maximum.reduceat(xs, offsets[:-1])
    advances = right - left + rng.uniform(1, 3, len(left))
    cursors = advances.cumsum() - advances
    shifts = rng.uniform(20, 100, (expressions[-1] + 1, 2))[expressions]
    shifts[:, 0] += cursors - cursors[expressions.searchsorted(expressions)] - left
    return shifts


def _in_writing_order(points: np.ndarray, library: Templates, forms: _Forms) -> Ink:
    """Return the ink whose `points` are in the templates' order, as its writers would draw it."""
    sizes = library.stroke_sizes[forms.templates]
    symbols, numbers = sizes.nonzero()
    symbol_offsets = offsets_from_counts(np.bincount(symbols))
    strokes = _reverse_runs(symbol_offsets, forms.is_order_reversed)
    members, stroke_offsets = take_ranges(offsets_from_counts(sizes[symbols, numbers]), strokes)
    members = members[_reverse_runs(stroke_offsets, forms.runs_backward[symbols, numbers][strokes])]
    return ink_from_valid_arrays(points.take(members, axis=0), stroke_offsets, symbol_offsets)


def _reverse_runs(offsets: np.ndarray, is_reversed: np.ndarray) -> np.ndarray:
    """Return the indices of all members of consecutive runs, those of some runs backward.

    The offsets [0, 2, 5] with the second run reversed give [0, 1, 4, 3, 2].
    """
    mirrors = (is_reversed * (offsets[:-1] + offsets[1:] - 1)).repeat(np.diff(offsets))
    return np.abs(mirrors - np.arange(offsets[-1]))
