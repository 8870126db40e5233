"""Preprocessing and features of the CROHME training set, against hwrt.

hwrt's own dependencies are heavy and not needed here:
pip install --no-deps hwrt && pip install natsort pyyaml "setuptools<81"
"""

import json
from functools import cache, partial

import numpy as np
from sklearn.pipeline import make_pipeline

from benchmarks.harness import data_path, print_table, race, run_sections
from skstroke import Ink
from skstroke.features import HBF49, DirectionMaps, Trajectory
from skstroke.io import read_ink
from skstroke.preprocessing import InkPreprocessor


@cache
def crohme() -> Ink:
    return read_ink(data_path("crohme-train.zip")).data


def hwrt_features(recordings: list[str]) -> list[list[float]]:
    """Apply the preprocessing and features of the model that hwrt ships."""
    from hwrt import features, preprocessing
    from hwrt.handwritten_data import HandwrittenData

    steps = [
        preprocessing.RemoveDuplicateTime(),
        preprocessing.StrokeConnect(minimum_distance=10),
        preprocessing.ScaleAndShift(center=True),
        preprocessing.SpaceEvenlyPerStroke(number=20, kind="linear"),
        preprocessing.ScaleAndShift(center=True),
    ]
    extractors = [
        features.ConstantPointCoordinates(strokes=4, points_per_stroke=20, pen_down=False),
        features.ReCurvature(strokes=4),
        features.Ink(),
        features.StrokeCount(),
        features.AspectRatio(),
    ]
    rows = []
    for recording in recordings:
        symbol = HandwrittenData(recording)
        symbol.preprocessing(steps)
        rows.append(symbol.feature_extraction(extractors))
    return rows


def as_recording(symbol: list[np.ndarray]) -> str:
    times = iter(range(sum(map(len, symbol))))
    return json.dumps([[{"x": x, "y": y, "time": next(times)} for x, y in s] for s in symbol])


def against_hwrt() -> None:
    ink = crohme()
    subset = ink[::100]
    recordings = [as_recording(symbol) for symbol in subset]
    arrays, lists = list(ink), [[stroke.tolist() for stroke in symbol] for symbol in ink]
    one_thread, threads = (
        make_pipeline(InkPreprocessor(n_jobs=n), HBF49(normalize=False, n_jobs=n)).fit(subset)
        for n in (1, -1)
    )
    threads.transform(subset)
    contenders = {
        "hwrt, every 100th symbol": (len(subset), partial(hwrt_features, recordings)),
        "Ink": (len(ink), partial(threads.transform, ink)),
        "Ink, one thread": (len(ink), partial(one_thread.transform, ink)),
        "Lists of arrays": (len(ink), partial(threads.transform, arrays)),
        "Nested lists": (len(ink), partial(threads.transform, lists)),
        "One symbol a call": (len(subset), lambda: [threads.transform([s]) for s in subset]),
    }
    timings = race({name: function for name, (_, function) in contenders.items()})
    costs = {name: 1e6 * timings[name].seconds / n for name, (n, _) in contenders.items()}
    peer = next(iter(costs.values()))
    print_table(
        "InkPreprocessor and HBF49",
        ({"Input": name, "µs a symbol": us, "× hwrt": peer / us} for name, us in costs.items()),
    )


def transformers() -> None:
    ink = crohme()
    kinds = InkPreprocessor, HBF49, DirectionMaps, Trajectory
    for kind in kinds:
        kind().transform(ink[:1])
    timings = race({kind.__name__: partial(kind().transform, ink) for kind in kinds})
    print_table(
        "Each transformer alone, on raw ink",
        ({"Name": name, "µs a symbol": 1e6 * t.seconds / len(ink)} for name, t in timings.items()),
    )


if __name__ == "__main__":
    run_sections(__doc__, against_hwrt, transformers)
