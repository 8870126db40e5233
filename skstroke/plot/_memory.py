"""An image's way through an associative memory."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from skstroke._utils.images import check_images
from skstroke.plot._canvas import ACCENT, FONT_SIZE, Display, draw_image, shorten, write

_N_STATES = 5


class MemoryPathDisplay(Display):
    """An image on its way to rest in an `AssociativeMemoryClassifier`, above its falling energy.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        The query.
    states : ndarray of shape (n_steps, height, width)
        The states, from the query as the memory sees it to the one at rest.
    energies : ndarray of shape (n_steps,)
        Their energies.
    memory : ndarray of shape (height, width)
        The memory that was reached.
    label : object
        Its class.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The images.
    energy_ax_ : matplotlib Axes
        The curve, an inset of `ax_`.
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skstroke.neighbors import AssociativeMemoryClassifier
    >>> from skstroke.plot import MemoryPathDisplay
    >>> X, y = load_digits(return_X_y=True)
    >>> memory = AssociativeMemoryClassifier(2, random_state=0).fit(X[10:300], y[10:300])
    >>> int(MemoryPathDisplay.from_estimator(memory, X[3]).label)
    3
    """

    def __init__(
        self,
        image: np.ndarray,
        states: np.ndarray,
        energies: np.ndarray,
        memory: np.ndarray,
        label: Any,
    ) -> None:
        self.image, self.states, self.energies = image, states, energies
        self.memory, self.label = memory, label

    @classmethod
    def from_estimator(cls, estimator: Any, image: Any, *, ax: Axes | None = None) -> Self:
        """Draw the path of one image, or flat row, through a fitted memory."""
        (path,) = estimator.paths([image])
        rows = np.vstack([np.ravel(image), path.states, estimator.prototypes_[path.memory]])
        images = check_images(rows, estimator.image_shape_ or estimator.image_shape)
        label = estimator.classes_[estimator.labels_[path.memory]]
        return cls(images[0], images[1:-1], path.energies, images[-1], label).plot(ax=ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or in a new figure."""
        steps = self._steps_to_show()
        right = _N_STATES + 1.6
        ax = self._cells(ax, (-0.5, right + 0.5), (-0.8, 2.85), 0.85)
        titles = ["Query", *(f"Step {step}" for step in steps), f"Memory: {shorten(self.label, 8)}"]
        places = [0, *(right / 2 + np.arange(len(steps)) - (len(steps) - 1) / 2), right]
        images = [self.image, *self.states[steps], self.memory]
        for x, title, image in zip(places, titles, images, strict=True):
            write(ax, x, -0.6, title)
            draw_image(ax, image, (x, 0), vmin=self.image.min(), vmax=image.max())

        curve = self.energy_ax_ = ax.inset_axes(
            (0.87, 0.75, right - 1.74, 1.55), transform=ax.transData
        )
        curve.plot(self.energies, "o-", color=ACCENT, lw=1.2, markersize=4, markevery=list(steps))
        curve.set_xlabel("Step", fontsize=FONT_SIZE)
        curve.set_ylabel("Energy", fontsize=FONT_SIZE)
        curve.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        curve.ticklabel_format(useOffset=False)
        curve.tick_params(labelsize=FONT_SIZE - 1)
        curve.spines[["top", "right"]].set_visible(False)
        return self

    def _steps_to_show(self) -> np.ndarray:
        """Choose states that lie evenly along the way, since most steps hardly move."""
        moves = np.linalg.norm(np.diff(self.states, axis=0), axis=(1, 2))
        travelled = np.concatenate([[0], moves.cumsum()])
        marks = np.linspace(0, travelled[-1], _N_STATES)
        return np.unique(np.abs(travelled[:, None] - marks).argmin(axis=0))
