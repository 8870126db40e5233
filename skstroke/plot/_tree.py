"""The tree of a decomposition."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skstroke._utils.validation import check_number
from skstroke.plot._canvas import ACCENT, CHARACTER_INCHES, GREY, Display, shorten, write

if TYPE_CHECKING:
    from skstroke.tree.structure import Tree

_ROW_INCHES = 0.42
_CHARACTER = CHARACTER_INCHES / _ROW_INCHES  # In rows, the unit of both axes.
_GAP = 0.9
_CLASSES_SHOWN = 6


class TreeDisplay(Display):
    """The tree of a `TreeDecompositionClassifier`, or of a `TwoingTreeClassifier`.

    It grows from left to right, with a row for each leaf, which gives the training samples that
    reached it and its commonest classes. A branch that was cut short ends in a dashed box.

    Parameters
    ----------
    tree : named tuple of arrays
        The estimator's `tree_`.
    classes : ndarray of shape (n_classes,)
        Its `classes_`.
    feature_names : sequence of str
        The name of each feature.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skstroke.plot import TreeDisplay
    >>> from skstroke.tree import TwoingTreeClassifier
    >>> tree = TwoingTreeClassifier().fit(*load_iris(return_X_y=True, as_frame=True))
    >>> display = TreeDisplay.from_estimator(tree, max_depth=3)
    """

    def __init__(self, tree: "Tree", classes: np.ndarray, feature_names: Sequence[str]) -> None:
        self.tree, self.classes, self.feature_names = tree, classes, feature_names

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        feature_names: Any = None,
        max_depth: int = 5,
        ax: Axes | None = None,
    ) -> Self:
        """Draw a fitted tree, or the one that ends a pipeline.

        Features are named as in the DataFrame that it was fitted on, or else x0, x1, ...
        """
        from skstroke.tree.structure import Tree, name_features

        while isinstance(estimator, Pipeline):
            estimator = estimator[-1]
        check_is_fitted(estimator)
        if not isinstance(getattr(estimator, "tree_", None), Tree):
            raise ValueError(
                "Expected a TreeDecompositionClassifier or a TwoingTreeClassifier; got "
                f"{type(estimator).__name__}."
            )
        names = name_features(estimator, feature_names)
        return cls(estimator.tree_, estimator.classes_, names).plot(ax=ax, max_depth=max_depth)

    def plot(self, ax: Axes | None = None, *, max_depth: int = 5) -> Self:
        """Draw up to `max_depth` splits, 8 at most, on `ax` or in a new figure."""
        check_number("max_depth", max_depth, integer=True, at_least=0, at_most=8)
        depths, rows, children = self._lay_out(max_depth)
        texts = {node: (self._rule if node in children else self._content)(node) for node in rows}
        widths = {
            node: _CHARACTER * max(map(len, text.split("\n"))) for node, text in texts.items()
        }
        columns = np.zeros(max(depths.values()) + 2)
        for node in children:
            columns[depths[node] + 1] = max(columns[depths[node] + 1], widths[node] + _GAP + 0.5)
        xs = {node: columns[: depth + 1].sum() for node, depth in depths.items()}
        right = max(xs[node] + widths[node] for node in rows)
        ax = self._cells(ax, (-0.2, right + 0.2), (-0.5, max(rows.values()) + 0.5), _ROW_INCHES)

        lines = []
        for node, pair in children.items():
            for child, answer in zip(pair, ("yes", "no"), strict=True):
                fork, y = xs[child] - _GAP, rows[child]
                lines.append(
                    [(xs[node], rows[node]), (fork, rows[node]), (fork, y), (xs[child], y)]
                )
                write(ax, fork + 0.38, y - 0.15, answer, color=GREY, fontsize=6.5)
        ax.add_collection(LineCollection(lines, colors=GREY, lw=0.7))
        for node, text in texts.items():
            box = {"boxstyle": "round,pad=0.3", "fc": "white", "ec": GREY, "lw": 0.7}
            if node not in children:
                box.update(fc="#eaf3f9", ec=ACCENT, ls="-" if self.tree.is_leaf(node) else "--")
            write(ax, xs[node], rows[node], text, ha="left", bbox=box)
        return self

    def _lay_out(
        self, max_depth: int
    ) -> tuple[dict[int, int], dict[int, float], dict[int, tuple[int, int]]]:
        """Return the depth and row of each node that is drawn, and the children of inner ones."""
        depths: dict[int, int] = {}
        rows: dict[int, float] = {}
        children: dict[int, tuple[int, int]] = {}

        def place(node: int, depth: int, first_row: int) -> int:
            depths[node] = depth
            if self.tree.is_leaf(node) or depth == max_depth:
                rows[node] = first_row
                return first_row + 1
            yes, no = children[node] = self.tree.children_left[node], self.tree.children_right[node]
            next_row = place(no, depth + 1, place(yes, depth + 1, first_row))
            rows[node] = (rows[yes] + rows[no]) / 2
            return next_row

        place(0, 0, 0)
        return depths, rows, children

    def _rule(self, node: int) -> str:
        name = shorten(self.feature_names[self.tree.feature[node]], 24)
        return f"{name}\n≤ {self.tree.threshold[node]:.3g}"

    def _content(self, node: int) -> str:
        ranked, n_samples = self.tree.ranked_classes(node), self.tree.n_node_samples[node]
        n_classes = len(ranked)
        labels = [shorten(label, 12) for label in self.classes[ranked[:_CLASSES_SHOWN]]]
        labels += ["…"] * int(n_classes > _CLASSES_SHOWN)
        sizes = f"{n_classes:,} class{'es' * int(n_classes > 1)}, "
        return f"{sizes}{n_samples:,} sample{'s' * int(n_samples > 1)}\n{'  '.join(labels)}"
