"""Cases for studies and displays. A figure's time includes drawing it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import ConfusionMatrixDisplay, classification_report
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, plot_tree

from benchmarks.survey import peers
from benchmarks.survey.ladder import SIZES, Call, Case
from benchmarks.survey.samples import images, ink, table
from skstroke import plot
from skstroke.evaluation import Study, evaluate
from skstroke.neighbors import AssociativeMemoryClassifier
from skstroke.preprocessing import InkPreprocessor
from skstroke.tree import TwoingTreeClassifier

_STUDY_SIZES = 150, *SIZES[2:]  # Five folds of 30 classes.


@cache
def _study(size: int) -> Study:
    return evaluate(GaussianNB(), *table(size), verbose=False)


def _answers(size: int) -> tuple[pd.Series, pd.Series]:
    return _study(size).predictions["true"], _study(size).predictions["predicted"]


def study_cases() -> Iterator[Case]:
    def run(size: int) -> tuple[Call, Call]:
        arguments = GaussianNB(), *table(size)
        scoring = "accuracy", "top_k_accuracy"
        plain = partial(cross_validate, *arguments, scoring=scoring)
        return partial(evaluate, *arguments, verbose=False), plain

    def report(size: int) -> tuple[Call, Call]:
        def plain() -> str:
            scores = classification_report(*_answers(size), output_dict=True, zero_division=0)
            return pd.DataFrame(scores).T.to_html() + pd.crosstab(*_answers(size)).to_html()

        return partial(_study(size).to_html, ink(size)[0]), plain

    yield Case("evaluate", "", "cross_validate", run, _STUDY_SIZES)
    yield Case("Study", "to_html", "classification_report", report, _STUDY_SIZES)


def _display_case(name: str, prepare: Callable, sizes: Sequence[int]) -> Case:
    def draw(make_figure: Call) -> None:
        make_figure()
        plt.gcf().canvas.draw()
        plt.close("all")

    def prepare_drawing(size: int) -> tuple[Call, Call]:
        ours, plain = prepare(size)
        return partial(draw, ours), partial(draw, plain)

    return Case(name, "", "matplotlib", prepare_drawing, sizes)


def display_cases() -> Iterator[Case]:
    def sheet(size: int) -> tuple[Call, Call]:
        X, y = ink(size)
        return partial(plot.SheetDisplay.from_samples, X, y), partial(peers.draw_each, X)

    def preprocessing(size: int) -> tuple[Call, Call]:
        ours = partial(plot.PreprocessingDisplay.from_estimator, InkPreprocessor(), ink(size)[0])
        n_stages = 1 + len(InkPreprocessor().get_steps())
        return ours, partial(peers.draw_each, n_stages * list(ink(size)[0]))

    def confusions(size: int) -> tuple[Call, Call]:
        ours = partial(plot.ConfusionsDisplay.from_study, _study(size), ink(size)[0])
        return ours, partial(ConfusionMatrixDisplay.from_predictions, *_answers(size))

    def cost(size: int) -> tuple[Call, Call]:
        def plain() -> None:
            study.folds.plot.scatter("fit_seconds", "n_test", logx=True, label="model")

        return partial(plot.CostDisplay.from_study, study := _study(size)), plain

    def tree(size: int) -> tuple[Call, Call]:
        ours, theirs = (
            it().fit(*table(size)) for it in (TwoingTreeClassifier, DecisionTreeClassifier)
        )
        return partial(plot.TreeDisplay.from_estimator, ours), partial(
            plot_tree, theirs, max_depth=5
        )

    def tangents(size: int) -> tuple[Call, Call]:
        def plain() -> None:
            peers.draw_each([*X, *peers.tangent_planes(X)[1].reshape(-1, *X.shape[1:])])

        X, _ = images(size)
        return partial(plot.TangentDisplay.from_image, X[0]), plain

    def memory_path(size: int) -> tuple[Call, Call]:
        def plain() -> Any:
            peers.draw_each(X[:8])
            return plt.gcf().add_subplot(2, 1, 2).plot(np.arange(10))

        X, y = images(1_000)
        memory = AssociativeMemoryClassifier(random_state=0).fit(X[size:], y[size:])
        return partial(plot.MemoryPathDisplay.from_estimator, memory, X[0]), plain

    yield _display_case("SheetDisplay", sheet, (1, 100, 1_000))
    yield _display_case("PreprocessingDisplay", preprocessing, (1, 10))
    yield _display_case("ConfusionsDisplay", confusions, (150, 10_000))
    yield _display_case("CostDisplay", cost, (150, 10_000))
    yield _display_case("TreeDisplay", tree, (100, 10_000))
    yield _display_case("TangentDisplay", tangents, (1,))
    yield _display_case("MemoryPathDisplay", memory_path, (1,))
