"""`skstroke predict`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import Bunch, gen_batches
from sklearn.utils.validation import check_is_fitted

from skstroke._persistence import load
from skstroke._utils.scores import ranking_scores
from skstroke._utils.text import printable
from skstroke.cli._data import read_data
from skstroke.cli._models import model_input
from skstroke.image import ImageNormalizer

_BLANK = "<blank>"
# A batch is printed before the next is scored. It has at most this many samples, and scores.
_MAX_SAMPLES, _MAX_SCORES = 10_000, 2**20

Ranking = list[tuple[Any, float | None]]  # Labels, best first, with any scores.


def run(args: Namespace) -> None:
    """Print each symbol's file, its place there, and its best labels with their scores."""
    model = load(args.model)
    if not is_classifier(model):
        raise ValueError(f"{args.model} holds a {type(model).__name__}, which is no classifier.")
    data = read_data(args.data, args)
    rows = zip(data.meta["source"], data.positions, _rankings(model, data, args), strict=True)
    if args.json:
        score = "probability" if hasattr(model, "predict_proba") else "score"
        for number, (source, index, best) in enumerate(rows):
            top = [{"label": label, score: value} for label, value in best]
            symbol = {"source": source, "index": int(index), "label": best[0][0], "top": top}
            print("," if number else "[", json.dumps(symbol), sep="\n  ", end="")
        print("\n]")
    else:
        for source, index, best in rows:
            fields = (
                f"{printable(label)}\t{'' if value is None else f'{value:.3f}'}"
                for label, value in best
            )
            print(printable(source), index, *fields, sep="\t")


def _rankings(model: Any, data: Bunch, args: Namespace) -> Iterator[Ranking]:
    """Yield each sample's best labels, in memory that does not grow with the data."""
    context = any(
        value is True and key.endswith("context") for key, value in model.get_params().items()
    )
    try:
        check_is_fitted(model)
        X = model_input(data, context)
        size = min(_MAX_SAMPLES, 1 + _MAX_SCORES // len(model.classes_))
        for batch in gen_batches(len(X), size):
            rankings = _best(model, X[batch], args.top)
            if data.kind == "images":
                for blank in np.flatnonzero(_is_blank(model, X[batch])):
                    rankings[blank] = [(_BLANK, None)]
            yield from rankings
    except ValueError as error:
        raise ValueError(
            f"{args.model} cannot label the {data.kind} of {data.name}. Was it trained on "
            f"{data.kind}? ({error})"
        ) from None


def _is_blank(model: Any, images: np.ndarray) -> np.ndarray:
    """Mark the crops without ink, unless the model has been taught a class for those."""
    blank = ~ImageNormalizer().fit_transform(images).any(axis=1)
    if blank.any() and hasattr(model, "score_samples"):
        blank[blank] = model.score_samples(images[blank]) == 0
    return blank


def _best(model: Any, X: Any, k: int) -> list[Ranking]:
    """Return each sample's `k` best labels, with their scores if it has any."""
    answers = model.predict(X).tolist()
    if (scores := ranking_scores(model, X)) is None:
        return [[(answer, None)] for answer in answers]
    columns = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    labels, scores = model.classes_[columns].tolist(), np.take_along_axis(scores, columns, 1)
    guesses = []
    for answer, *ranking in zip(answers, labels, scores.tolist(), strict=True):
        ranked = dict(zip(*ranking, strict=True))
        # The model's own answer comes first, even if that is a rejection, which has no score.
        guesses.append(list(({answer: None} | ranked).items())[:k])
    return guesses
