"""Synthetic handwriting, for examples and tests that need no download."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch, check_random_state

from skstroke._ink import Ink
from skstroke._validation import check_number
from skstroke.datasets._templates import TEMPLATES, Shape, parse_template

_DESCRIPTION = """\
Synthetic handwritten symbols: digits, letters and operators drawn from templates by simulated
writers, who differ in slant, proportion, letter forms, stroke order, stroke direction and device.
The symbols stand in short random expressions, where size and place tell look-alikes such as c and
C apart. No person wrote them: accuracy on this data says little about real handwriting."""


def make_symbols(
    n_samples: int = 2000,
    *,
    n_classes: int | None = None,
    n_writers: int = 20,
    noise: float = 1.0,
    random_state: Any = None,
    return_X_y: bool = False,
) -> Any:
    """Generate synthetic handwritten symbols, in the form that `read_ink` returns.

    Simulated writers, each with habits of their own, write short random expressions. Some classes
    differ mostly in size or place (c and C, a comma and a prime), as they do in real mathematics.

    Parameters
    ----------
    n_samples : int, default=2000
        The number of symbols, shared as evenly as possible among the classes.
    n_classes : int, default=None
        Use only this many of the 55 classes. The ten digits come first.
    n_writers : int, default=20
        The number of writers, who take turns at writing an expression.
    noise : float, default=1.0
        Scales how far writers and single symbols stray from the templates, from 0 to 5.
    random_state : int, RandomState instance or None, default=None
        Pass an int for the same data on every call.
    return_X_y : bool, default=False
        Return `(data, target)` instead of a `Bunch`.

    Returns
    -------
    symbols : Bunch
        `data` (an `Ink`), `target` (strings), `meta` (a DataFrame with `source`, `writer` and
        `expression`), `skipped` (an empty DataFrame) and `DESCR`.

    Examples
    --------
    >>> from skstroke.datasets import make_symbols
    >>> X, y = make_symbols(30, n_classes=3, random_state=0, return_X_y=True)
    >>> len(X), sorted(set(y))
    (30, ['0', '1', '2'])
    """
    n_classes = len(TEMPLATES) if n_classes is None else n_classes
    check_number("n_samples", n_samples, integer=True, at_least=1)
    check_number("n_classes", n_classes, integer=True, at_least=1, at_most=len(TEMPLATES))
    check_number("n_writers", n_writers, integer=True, at_least=1)
    check_number("noise", noise, at_least=0, at_most=5)
    seed = check_random_state(random_state).randint(2**31 - 1)
    rng = np.random.default_rng(seed)

    labels = np.array(list(TEMPLATES), dtype=object)
    target = labels[rng.permutation(n_samples) % n_classes]
    writers = [_Writer(rng, noise) for _ in range(min(n_writers, n_samples))]
    ends = rng.integers(3, 9, size=n_samples).cumsum()
    samples, rows = [], []
    for number, expression in enumerate(np.split(target, ends[ends < n_samples])):
        turn = number % n_writers
        samples += writers[turn].write(expression)
        rows += [("synthetic", f"writer-{turn}", f"synthetic-{seed}-{number}")] * len(expression)

    if return_X_y:
        return Ink(samples), target
    return Bunch(
        data=Ink(samples),
        target=target,
        meta=pd.DataFrame(rows, columns=["source", "writer", "expression"]),
        skipped=pd.DataFrame(columns=["source", "reason"], dtype=str),
        DESCR=_DESCRIPTION,
    )


class _Writer:
    """A simulated person, with a device that reports integer coordinates."""

    def __init__(self, rng: np.random.Generator, noise: float) -> None:
        self.rng, self.noise = rng, noise
        self.slant = noise * rng.normal(0.08, 0.15)
        self.width = np.exp(noise * rng.normal(0, 0.15))
        self.contrariness = rng.uniform(0, 0.25)  # The chance of an unusual order or direction.
        self.resolution = np.exp(rng.uniform(np.log(6), np.log(100)))
        self.forms: dict[str, list[Shape]] = {}

    def write(self, labels: np.ndarray) -> list[list[np.ndarray]]:
        """Write symbols from left to right, with some digits raised as exponents."""
        symbols = []
        cursor, baseline = self.rng.uniform(20, 100, size=2)
        after_letter = False
        for label in labels:
            raised = after_letter and label.isdigit() and self.rng.random() < 0.5
            strokes = self._draw(label, 0.6 if raised else 1.0)
            xs = np.concatenate(strokes)[:, 0]
            place = cursor - xs.min(), baseline - 6 * raised + self.noise * self.rng.normal(0, 0.4)
            symbols.append([np.rint((stroke + place) * self.resolution) for stroke in strokes])
            cursor += np.ptp(xs) + self.rng.uniform(1, 3)
            after_letter = label.isalpha()
        return symbols

    def _draw(self, label: str, size: float) -> list[np.ndarray]:
        """Draw one symbol, never quite the same twice, on a baseline at y = 0."""
        if label not in self.forms:
            self.forms[label] = self._adopt_form(label)
        upright = np.array([[self.width, 0], [-self.slant, 1]])
        warp = size * upright @ (np.eye(2) + self.noise * self.rng.normal(0, 0.07, (2, 2)))
        return [
            basis @ (self._bend(controls) - (0, 9)) @ warp for controls, basis in self.forms[label]
        ]

    def _adopt_form(self, label: str) -> list[Shape]:
        """Settle this writer's own form of a symbol, with its stroke order and directions."""
        ways = TEMPLATES[label]
        shapes = [
            Shape(self._bend(controls), basis[:: -1 if self._is_contrary() else 1])
            for controls, basis in parse_template(ways[self.rng.integers(len(ways))])
        ]
        return shapes[::-1] if self._is_contrary() else shapes

    def _bend(self, controls: np.ndarray) -> np.ndarray:
        return controls + self.noise * self.rng.normal(0, 0.22, controls.shape)

    def _is_contrary(self) -> bool:
        return self.rng.random() < self.contrariness
