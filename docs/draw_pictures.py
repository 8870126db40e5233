"""Draw the manual's pictures, all from synthetic ink: `python docs/draw_pictures.py`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from sklearn.neighbors import KNeighborsClassifier

from skstroke import Ink, plot
from skstroke.cli._models import make_models
from skstroke.datasets import make_symbols
from skstroke.evaluation import evaluate
from skstroke.features import HBF49
from skstroke.multiclass import TreeDecompositionClassifier
from skstroke.neighbors import AssociativeMemoryClassifier
from skstroke.preprocessing import BoxNormalizer, InkPreprocessor, StrokeOrienter, StrokeSorter


def scan(ink: Ink) -> np.ndarray:
    """Return the symbols as images of 24 × 24 pixels."""
    images = []
    for symbol in BoxNormalizer(68).transform(ink):
        image = Image.new("L", (96, 96))
        for stroke in symbol:
            ImageDraw.Draw(image).line((stroke + 14).ravel().tolist(), 255, 10, "curve")
        images.append(np.asarray(image.reduce(4)) / 255)
    return np.array(images)


def least_tidy(ink: Ink, candidates: np.ndarray) -> int:
    """Choose a sparsely sampled symbol whose strokes preprocessing turns or reorders."""

    def rank(position: int) -> tuple[int, int]:
        symbol = ink[[position]]
        turned = StrokeOrienter().transform(symbol)
        return (turned == symbol) + (StrokeSorter().transform(turned) == turned), len(symbol.points)

    return min(candidates, key=rank)


def displays() -> Iterator[tuple[str, Any]]:
    """Draw each picture, and give it its name."""
    symbols = make_symbols(random_state=0)
    X, y = symbols.data, symbols.target
    yield "sheet", plot.SheetDisplay.from_samples(X[:30], y[:30])
    few = [least_tidy(X, np.flatnonzero(y == label)) for label in ("5", "A", "x")]
    yield "preprocessing", plot.PreprocessingDisplay.from_estimator(InkPreprocessor(), X[few])

    models = make_models(["default", "hbf49", "1nn", "tree"], "ink")
    study = evaluate(models, X, y, writers=symbols.meta)
    yield "confusions", plot.ConfusionsDisplay.from_study(study, X, n_pairs=6)
    yield "cost", plot.CostDisplay.from_study(study)

    tree = TreeDecompositionClassifier(KNeighborsClassifier(1), random_state=0)
    tree.fit(HBF49().set_output(transform="pandas").transform(X), y)
    yield "tree", plot.TreeDisplay.from_estimator(tree, max_depth=3)

    ink, digits = make_symbols(600, n_classes=10, random_state=0, return_X_y=True)
    images = scan(ink)
    query = images[:100][digits[:100] == "3"][0]
    yield "tangents", plot.TangentDisplay.from_image(query)
    memory = AssociativeMemoryClassifier(4, random_state=0).fit(images[100:], digits[100:])
    yield "memory", plot.MemoryPathDisplay.from_estimator(memory, query)


if __name__ == "__main__":
    for name, display in displays():
        display.figure_.savefig(Path(__file__).parent / "pictures" / f"{name}.png", dpi=150)
