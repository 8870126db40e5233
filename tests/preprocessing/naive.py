"""Slow, obvious twins of the preprocessing kernels. Each takes one stroke or one symbol."""

import numpy as np


def arcs(stroke):
    return np.r_[0, np.linalg.norm(np.diff(stroke, axis=0), axis=1).cumsum()]


def turn(before, at, after):
    u, v = at - before, after - at
    return np.arctan2(abs(u[0] * v[1] - u[1] * v[0]), u @ v)


def remove_duplicates(stroke, consecutive=True):
    points = [tuple(point) for point in stroke]
    return [p for i, p in enumerate(points) if p not in points[max(i - 1, 0) * consecutive : i]]


def resample(stroke, spacing):
    along = arcs(stroke)
    if along[-1] == 0:
        return stroke[:1]
    if spacing == "thesis":
        spacing = 0.9 * along[-1] / len(stroke)
    stops = np.linspace(0, along[-1], max(int(along[-1] / spacing + 0.5), 1) + 1)
    return np.column_stack([np.interp(stops, along, values) for values in stroke.T])


def smooth(stroke, weights=(1, 2, 1)):
    padded = np.pad(stroke, [(len(weights) // 2,) * 2, (0, 0)], mode="edge")
    smoothed = stroke.copy()
    for i in range(1, len(stroke) - 1):
        smoothed[i] = np.average(padded[i : i + len(weights)], axis=0, weights=weights)
    return smoothed


def dehook(stroke, max_angle=85, max_length=0.12):
    along = arcs(stroke)
    inner = range(1, len(stroke) - 1)
    sharp = [i for i in inner if np.degrees(turn(*stroke[i - 1 : i + 2])) > max_angle]
    first = max((i for i in sharp if along[i] < max_length * along[-1]), default=0)
    last = min((i for i in sharp if along[i] > (1 - max_length) * along[-1]), default=len(stroke))
    return stroke[first : last + 1]


def orient(stroke, threshold=0.37):
    dx, dy = stroke[-1] - stroke[0]
    clear = threshold * np.hypot(*np.ptp(stroke, axis=0))
    if abs(dy) >= clear:
        return stroke[::-1] if dy < 0 else stroke
    return stroke[::-1] if dx <= -clear else stroke


def sort(symbol):
    corner = np.concatenate(symbol).min(axis=0)
    return sorted(symbol, key=lambda stroke: np.arctan2(*(stroke[-1] - corner)[::-1]))


def normalize(symbol, size=128):
    points = np.concatenate(symbol)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = size / (max(high - low) or 1)
    return [(stroke - (low + high) / 2) * scale + size / 2 for stroke in symbol]


def preprocess(symbol):
    strokes = [np.array(remove_duplicates(stroke)) for stroke in symbol]
    strokes = [dehook(smooth(resample(stroke, "thesis"))) for stroke in strokes]
    strokes = [orient(resample(stroke, "thesis")) for stroke in strokes]
    return [resample(stroke, 8) for stroke in normalize(sort(strokes))]
