"""What one would write with NumPy, SciPy and scikit-learn alone, where no library has a peer.

They check nothing, and several do a lighter job than the call that they stand beside.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

from tests.preprocessing.naive import arcs, normalize

Symbol = Sequence[np.ndarray]

_RNG = np.random.default_rng(0)


def to_arrays(samples: Any) -> list[list[np.ndarray]]:
    return [[np.array(stroke, float) for stroke in symbol] for symbol in samples]


def distort(symbol: Symbol) -> Symbol:
    warp = np.eye(2) + _RNG.normal(0, 0.1, (2, 2))
    return [stroke @ warp for stroke in symbol]


def path_points(symbols: Any) -> np.ndarray:
    """Describe each symbol by 32 points at equal steps along its path."""
    rows = []
    for symbol in symbols:
        path = np.concatenate(normalize(symbol))
        along = arcs(path)
        rows.append([np.interp(np.linspace(0, along[-1], 32), along, values) for values in path.T])
    return np.reshape(rows, (len(rows), -1))


def flat(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), -1)


def zoning(images: np.ndarray) -> np.ndarray:
    return flat(images.reshape(-1, 7, 4, 7, 4).sum(axis=(2, 4)))


def gradient_histograms(images: np.ndarray) -> np.ndarray:
    """Add up the gradient in 12 directions and 4 × 4 cells, with no interpolation."""
    dy, dx = np.gradient(images, axis=(1, 2))
    directions = (np.arctan2(dy, dx) * (6 / np.pi)).astype(int) % 12
    y, x = np.indices(images.shape[1:]) // 7
    bins = (np.arange(len(images))[:, None, None] * 16 + 4 * y + x) * 12 + directions
    return np.sqrt(np.bincount(bins.ravel(), np.hypot(dx, dy).ravel(), 192 * len(images)))


def deslant(image: np.ndarray) -> np.ndarray:
    """Centre, scale and straighten an image by its moments."""
    grid = np.indices(image.shape).reshape(2, -1)
    centre = np.average(grid, axis=1, weights=image.ravel())
    spread = np.linalg.cholesky(np.cov(grid, aweights=image.ravel()) + np.eye(2)) / 7
    return ndimage.affine_transform(image, spread, centre - spread @ (16, 16), (32, 32), order=1)


def warp(image: np.ndarray) -> np.ndarray:
    return ndimage.affine_transform(image, np.eye(2) + _RNG.normal(0, 0.1, (2, 2)), order=1)


def tangent_planes(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return smoothed images as rows, and an orthonormal basis of each one's seven tangents."""
    images = ndimage.gaussian_filter(images, 1.1, axes=(1, 2))
    dy, dx = np.gradient(images, axis=(1, 2))
    y, x = np.indices(images.shape[1:], np.float32) - 13.5
    tangents = np.stack([dx, dy, x * dx, y * dx, x * dy, y * dy, dx**2 + dy**2], axis=-1)
    return flat(images), np.linalg.qr(tangents.reshape(len(images), -1, 7)).Q.mT


def to_planes(points: np.ndarray, centres: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """Return the squared distance from each point to each plane."""
    along = (points @ bases.reshape(-1, bases.shape[2]).T).reshape(len(points), len(bases), -1)
    along -= np.vecdot(bases, centres[:, None])
    return euclidean_distances(points, centres, squared=True) - np.vecdot(along, along)


def two_sided_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return the squared distance between each pair of planes, by batched least squares."""
    centres, bases = tangent_planes(Y)
    rows = []
    for point, own in zip(*tangent_planes(X), strict=True):
        both = np.concatenate([np.broadcast_to(own, bases.shape), bases], axis=1)
        gaps = centres - point
        along = both @ gaps[..., None]
        steps = np.linalg.solve(both @ both.mT + 1e-5 * np.eye(14), along)
        rows.append(np.vecdot(gaps, gaps) - (along * steps).sum(axis=(1, 2)))
    return np.array(rows)


def centroids(rows: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    groups = {label: rows[y == label] for label in np.unique(y)}
    found = [KMeans(16).fit(X).cluster_centers_ if len(X) > 16 else X for X in groups.values()]
    return np.vstack(found), np.repeat(list(groups), list(map(len, found)))


class NearestPlane(ClassifierMixin, BaseEstimator):
    """One-sided tangent distance, to every training image or to 16 centroids a class."""

    def __init__(self, cluster: bool = False) -> None:
        self.cluster = cluster

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        rows, self.labels_ = centroids(flat(X), y) if self.cluster else (X, y)
        self.centres_, bases = tangent_planes(rows.reshape(-1, *X.shape[1:]))
        self.bases_ = np.ascontiguousarray(bases)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        points = flat(ndimage.gaussian_filter(X, 1.1, axes=(1, 2)))
        parts = np.split(points, range(500, len(points), 500))
        nearest = [to_planes(part, self.centres_, self.bases_).argmin(axis=1) for part in parts]
        return self.labels_[np.concatenate(nearest)]


class Attractors(NearestPlane):
    """Move each image towards the planes that pull it, for ten steps of a mean shift."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        points = flat(ndimage.gaussian_filter(X, 1.1, axes=(1, 2)))
        directions = self.bases_.reshape(-1, points.shape[1])
        offsets = np.vecdot(self.bases_, self.centres_[:, None]).ravel()
        for _ in range(10):
            squared = to_planes(points, self.centres_, self.bases_)
            pulls = np.exp(squared.min(axis=1, keepdims=True) - squared)
            pulls /= pulls.sum(axis=1, keepdims=True)
            along = (points @ directions.T - offsets) * pulls.repeat(7, axis=1)
            points = pulls @ self.centres_ + along @ directions
        return self.labels_[squared.argmin(axis=1)]


class GaussianUnits(ClassifierMixin, BaseEstimator):
    """k-means, `rbf_kernel` and ridge regression."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.centres_, _ = centroids(flat(X), y)
        self.output_ = RidgeClassifier().fit(rbf_kernel(flat(X), self.centres_), y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.output_.predict(rbf_kernel(flat(X), self.centres_))


def read_ndjson(path: Path) -> list[tuple[str, list[np.ndarray]]]:
    drawings = map(json.loads, path.read_text().splitlines())
    return [(it["word"], [np.array(s, float).T for s in it["drawing"]]) for it in drawings]


def read_unipen(text: str) -> list[np.ndarray]:
    blocks = (block.partition(".PEN_UP")[0] for block in text.split(".PEN_DOWN")[1:])
    return [np.array(block.split(), float).reshape(-1, 2) for block in blocks]


def write_xml(path: Path, symbols: Any, labels: np.ndarray) -> None:
    root = ElementTree.Element("ink")
    for symbol, label in zip(symbols, labels, strict=True):
        group = ElementTree.SubElement(root, "traceGroup")
        ElementTree.SubElement(group, "annotation", type="truth").text = label
        for stroke in symbol:
            points = ", ".join(f"{x} {y}" for x, y in stroke.tolist())
            ElementTree.SubElement(group, "trace").text = points
    ElementTree.ElementTree(root).write(path)


def relabel(symbols: list[Symbol], labels: np.ndarray, meta: pd.DataFrame) -> Any:
    kept = np.flatnonzero(labels != ".")
    merged = pd.Series(labels[kept]).replace({"0": "o"})
    return [[stroke.copy() for stroke in symbols[i]] for i in kept], merged, meta.iloc[kept]


def draw_each(samples: Any) -> None:
    """Draw images or symbols side by side, on one pair of axes."""
    _, ax = plt.subplots()
    for at, sample in enumerate(samples):
        row, column = divmod(at, 10)
        if isinstance(sample, np.ndarray):
            ax.imshow(sample, extent=(column, column + 1, row, row + 1))
        else:
            for stroke in normalize(sample, 0.9):
                ax.plot(*(stroke + np.array([column, row])).T)
        ax.text(column, row, at)
    ax.set(xlim=(0, 10), ylim=(0, row + 1))
