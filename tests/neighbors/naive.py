"""Slow, obvious twins of the tangent distance and of the memory's flow."""

import numpy as np
from scipy import ndimage
from scipy.integrate import solve_ivp


def plane(image, smoothing):
    """Return the smoothed image and its seven tangents, as flat rows."""
    image = ndimage.gaussian_filter(image, smoothing * max(image.shape), mode="nearest")
    dy, dx = (ndimage.sobel(image, axis, mode="nearest") for axis in (0, 1))
    y, x = (grid - grid.mean() for grid in np.indices(image.shape))
    turns = y * dx - x * dy, x * dx + y * dy, x * dx - y * dy, y * dx + x * dy
    return image.ravel(), np.reshape([dx, dy, *turns, np.hypot(dx, dy)], (7, -1))


def residual(gap, tangents):
    return gap - tangents.T @ np.linalg.lstsq(tangents.T, gap)[0]


def tangent_distances(X, Y, side, smoothing):
    out = np.empty((len(X), len(Y)))
    references = [plane(image, smoothing) for image in Y]
    for i, image in enumerate(X):
        point, own = plane(image, smoothing)
        for j, (other, theirs) in enumerate(references):
            tangents = {"query": own, "reference": theirs, "both": np.vstack([own, theirs])}[side]
            out[i, j] = np.linalg.norm(residual(point - other, tangents))
    return out


def distances_and_gradients(memory, state):
    """Return d from a standardised state to each memory, and its gradient."""
    planes = memory.planes_.astype(float)
    gaps = state - planes[:, 0]
    if memory.metric == "l1":
        return np.log(np.cosh(4 * gaps)).sum(axis=1) / 4, np.tanh(4 * gaps)
    gaps -= np.einsum("mkj,mki,mi->mj", planes[:, 1:], planes[:, 1:], gaps)
    return (gaps**2).sum(axis=1), 2 * gaps


def energy(memory, state):
    distances, _ = distances_and_gradients(memory, state)
    return memory.weights_ @ (1 - np.exp(-distances / (2 * memory.sigmas_**2)))


def resting_state(memory, start):
    """Integrate dx/dt = −∇V, on a clock that keeps the pulls from vanishing."""
    rates = 0.5 / memory.sigmas_**2

    def velocity(_, state):
        distances, gradients = distances_and_gradients(memory, state)
        pulls = memory.weights_ * rates * np.exp(-rates * distances)
        return -pulls @ gradients / pulls.sum()

    def at_rest(time, state):
        return np.linalg.norm(velocity(time, state)) - 1e-3 * np.linalg.norm(velocity(0, start))

    at_rest.terminal = True
    return solve_ivp(velocity, (0, 83), start, rtol=1e-5, events=at_rest).y[:, -1]
