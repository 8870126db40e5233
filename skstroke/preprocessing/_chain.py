"""The thesis's chain of preprocessing steps."""

from typing import Any

import numpy as np

from skstroke._ink.geometry import Strokes
from skstroke._ink.transformers import InkStep
from skstroke.preprocessing._kernels import fit_box
from skstroke.preprocessing._steps import (
    BoxNormalizer,
    Dehooker,
    DuplicateRemover,
    Resampler,
    Smoother,
    StrokeOrienter,
    StrokeSorter,
)

# The parameters in order of use (Oliveira 2014, section 6.1.2), each with the step that True means.
# A model file holds only the True, so a change to these steps or their defaults needs a migration.
_CHAIN: tuple[tuple[str, type[InkStep], dict[str, Any]], ...] = (
    ("remove_duplicates", DuplicateRemover, {}),
    ("resample", Resampler, {"spacing": "thesis"}),
    ("smooth", Smoother, {}),
    ("dehook", Dehooker, {}),
    ("resample", Resampler, {"spacing": "thesis"}),
    ("orient", StrokeOrienter, {}),
    ("sort", StrokeSorter, {}),
    ("normalize", BoxNormalizer, {}),
    ("final_resample", Resampler, {}),
)


class InkPreprocessor(InkStep):
    """Clean ink, and bring it to a standard size, spacing, direction and stroke order.

    This is the chain of Oliveira (2014): remove duplicates, resample, smooth, dehook, resample,
    orient, sort, normalise, resample. Each step's parameter takes True for the default, False to
    leave the step out, or a transformer with settings of your own.

    Parameters
    ----------
    remove_duplicates : bool or DuplicateRemover, default=True
    resample : bool or Resampler, default=True
        Runs before smoothing and again after dehooking. True is `Resampler("thesis")`.
    smooth : bool or Smoother, default=True
    dehook : bool or Dehooker, default=True
    orient : bool or StrokeOrienter, default=True
    sort : bool or StrokeSorter, default=True
    normalize : bool or BoxNormalizer, default=True
    final_resample : bool or Resampler, default=True
        True is `Resampler("auto")`: points 8 apart in the box of 128.
    n_jobs : int or None, default=-1
        The number of threads, for all steps; -1 uses every core.

    References
    ----------
    M. V. de Oliveira, *Um estudo empírico sobre classificação de símbolos matemáticos manuscritos*,
    MSc thesis, University of São Paulo, 2014, section 6.1.2.

    Examples
    --------
    >>> from skstroke.preprocessing import Dehooker, InkPreprocessor
    >>> plus = [[(0, 5), (10, 5)], [(5, 0), (5, 10)]]
    >>> InkPreprocessor().transform([plus])
    Ink(1 symbol, 2 strokes, 34 points)
    >>> InkPreprocessor(resample=False, dehook=Dehooker(max_angle=100), sort=False).get_steps()
    [DuplicateRemover(), Smoother(), Dehooker(max_angle=100), StrokeOrienter(), BoxNormalizer(),
     Resampler()]
    """

    def __init__(
        self,
        *,
        remove_duplicates: bool | DuplicateRemover = True,
        resample: bool | Resampler = True,
        smooth: bool | Smoother = True,
        dehook: bool | Dehooker = True,
        orient: bool | StrokeOrienter = True,
        sort: bool | StrokeSorter = True,
        normalize: bool | BoxNormalizer = True,
        final_resample: bool | Resampler = True,
        n_jobs: int | None = -1,
    ) -> None:
        self.remove_duplicates = remove_duplicates
        self.resample = resample
        self.smooth = smooth
        self.dehook = dehook
        self.orient = orient
        self.sort = sort
        self.normalize = normalize
        self.final_resample = final_resample
        self.n_jobs = n_jobs

    def get_steps(self) -> list[InkStep]:
        """Return the steps that are on, in order. Applied in turn, they equal `transform`."""
        steps = []
        for name, kind, settings in _CHAIN:
            choice = getattr(self, name)
            if isinstance(choice, bool | np.bool_):
                steps += [kind(**settings)] if choice else []
            elif isinstance(choice, kind):
                choice._check_parameters()
                steps.append(choice)
            else:
                raise ValueError(
                    f"{name} must be True, False or a {kind.__name__}; got {choice!r}."
                )
        return steps

    def _check_parameters(self) -> None:
        self.get_steps()

    def _apply(self, points: np.ndarray, strokes: np.ndarray, symbols: np.ndarray) -> Strokes:
        if self.normalize and isinstance(getattr(self.resample, "spacing", "thesis"), str):
            # No step then depends on position or units. Normalising first keeps a symbol far from
            # the origin from losing precision at every step.
            fit_box(points, strokes, symbols, 1.0)
        for step in self.get_steps():
            points, strokes = step._apply(points, strokes, symbols)
        return points, strokes
