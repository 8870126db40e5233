"""Slow, obvious twins of the feature kernels. Each takes one symbol."""

from itertools import pairwise, product

import numpy as np
from scipy.spatial import ConvexHull

from tests.preprocessing.naive import arcs, normalize, resample, turn


def _unit(vector):
    return vector / np.linalg.norm(vector) if vector.any() else vector


def _circular_shares(angle, n_bins, period):
    gaps = (angle - np.arange(n_bins) * period / n_bins + period / 2) % period - period / 2
    return np.maximum(1 - np.abs(gaps) * n_bins / period, 0)


def _downstroke_length(stroke):
    steps = np.diff(stroke, axis=0)
    runs = []
    for i in np.flatnonzero(steps[:, 1] > 0):
        if runs and -steps[runs[-1][-1] + 1 : i, 1].sum() <= 5:
            runs[-1].append(i)
        else:
            runs.append([i])
    along = arcs(stroke)
    return sum(along[run[-1] + 1] - along[run[0]] for run in runs if steps[run, 1].sum() > 2)


def _hu(points):
    x, y = (points - points.mean(axis=0)).T

    def nu(p, q):
        return (x**p * y**q).sum() / len(x) ** (1 + (p + q) / 2)

    # Flusser's complex moments give the same invariants by another road.
    c20 = complex(nu(2, 0) - nu(0, 2), 2 * nu(1, 1))
    c30 = complex(nu(3, 0) - 3 * nu(1, 2), 3 * nu(2, 1) - nu(0, 3))
    c12 = complex(nu(3, 0) + nu(1, 2), -nu(2, 1) - nu(0, 3))
    sizes = nu(2, 0) + nu(0, 2), abs(c20) ** 2, abs(c30) ** 2, abs(c12) ** 2
    return *sizes, (c30 * c12**3).real, (c20 * c12**2).real, (c30 * c12**3).imag


def hbf49(symbol):
    points = np.concatenate(symbol)
    first, last = points[0], points[-1]
    w, h = np.maximum(np.ptp(points, axis=0), 1)
    side, centre = max(w, h), (points.min(axis=0) + points.max(axis=0)) / 2
    steps = np.concatenate([np.diff(stroke, axis=0) for stroke in symbol])
    along = np.concatenate([np.diff(arcs(stroke), prepend=0) for stroke in symbol]).cumsum()
    length, chord = along[-1], np.linalg.norm(last - first)

    def turns(k, margin):
        inner = [(s, i) for s in symbol for i in range(margin, len(s) - margin)]
        return np.array([turn(s[i - k], s[i], s[i + k]) for s, i in inner])

    theta, theta_k = turns(1, 1), turns(2, 2)
    psi = 0.25 * turns(1, 2) + 0.75 * theta_k
    compass = sum(_circular_shares(np.arctan2(dy, dx), 8, 2 * np.pi) for dx, dy in steps)
    cells = centre + np.array([(x, y) for y, x in product((-1, 0, 1), repeat=2)]) * side / 3
    zones = np.zeros(9)
    for point in points:
        distances = np.linalg.norm(cells - point, axis=1)
        near = distances.argsort()[:4]
        zones[near] += (1 / distances[near]) / (1 / distances[near]).sum()
    area = ConvexHull(points, qhull_options="QJ Pp").volume if len(points) > 2 else 0
    bins = np.pi * np.array([1, 3, 5, 7]) / 8
    return [
        *((first - centre) / side + 0.5),
        *((last - centre) / side + 0.5),
        chord,
        *(_unit(last - first) * (chord >= side / 4)),
        chord / length,
        *_unit(symbol[0][:3][-1] - first),
        *((points[np.argmax(along >= length / 2)] - (first + last) / 2) / (w, h)),
        sum(map(_downstroke_length, symbol)) / length,
        len(symbol),
        np.arctan(h / w),
        length,
        (w + h) / length,
        np.linalg.norm(points - points.mean(axis=0), axis=1).mean(),
        np.arctan(steps[:, 1] / steps[:, 0]).mean(),
        theta.sum(),
        (np.sin(theta) ** 2).sum(),
        (np.sin(theta_k) ** 2).sum(),
        theta_k.max(initial=0),
        *((compass[:4] + compass[4:]) / len(steps)),
        *(np.interp(psi, bins, one_hot).sum() / len(steps) for one_hot in np.eye(4)),
        *(zones / len(points)),
        *_hu(points),
        area / (w * h),
        length**2 / max(area, length),
    ]


def _standardize(symbol, normalization, stretch):
    strokes = [resample(stroke, 8) for stroke in normalize(symbol)]
    points = np.concatenate(strokes)
    if normalization == "moment":
        centre, sides = points.mean(axis=0), 4 * points.std(axis=0)
    else:
        centre, sides = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
    scales = 1 / (sides.max() * np.maximum(sides / sides.max(), 0.1) ** stretch)
    return [(stroke - centre) * scales for stroke in strokes], scales


def direction_maps(symbol, settings):
    strokes, scales = _standardize(symbol, settings.normalization, settings.stretch)
    size, period = settings.grid_size, np.pi * (2 if settings.directed else 1)

    def blob(point):
        x, y = (point.clip(-0.5, 0.5) + 0.5) * size - 0.5
        rows, columns = np.indices((size, size))
        return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * settings.blur**2))

    pieces = [(a, b, 1) for stroke in strokes for a, b in pairwise(stroke)]
    for before, after in pairwise(strokes):
        flight = np.linspace(before[-1], after[0], 2 * size + 1)
        pieces += [(a, b, settings.pen_up_weight) for a, b in pairwise(flight)]
    maps = np.zeros((settings.n_directions, size, size))
    for a, b, weight in pieces:
        dx, dy = (b - a) / scales
        shares = _circular_shares(np.arctan2(dy, dx), settings.n_directions, period)
        maps += np.multiply.outer(shares, blob((a + b) / 2)) * np.linalg.norm(b - a) * size * weight
    ends = sum(blob(stroke[0]) + blob(stroke[-1]) for stroke in strokes)
    planes = [*maps, settings.end_point_weight * ends] if settings.end_point_weight else maps
    return np.ravel(planes) ** settings.power


def trajectory(symbol, settings):
    strokes, _ = _standardize(symbol, settings.normalization, settings.stretch)
    path = np.concatenate(strokes)
    along = arcs(path)
    landings = np.cumsum([len(stroke) for stroke in strokes])[:-1]
    flown = (np.diff(along, prepend=0) * np.isin(np.arange(len(path)), landings)).cumsum()
    stops, spacing = np.linspace(0, along[-1], settings.n_segments + 1, retstep=True)
    x, y, air = (np.interp(stops, along, values) for values in (*path.T, flown))
    return np.r_[x[1:] + x[:-1], y[1:] + y[:-1], np.diff([x, y, air]).ravel() / spacing]


def context(symbols):
    """Take the symbols of one expression."""
    lows = np.array([np.concatenate(symbol).min(axis=0) for symbol in symbols])
    highs = np.array([np.concatenate(symbol).max(axis=0) for symbol in symbols])
    origin = 0, np.median(lows[:, 1] + highs[:, 1]) / 2
    unit = np.median((highs - lows).max(axis=1))
    lows, highs = (lows - origin) / unit, (highs - origin) / unit
    sizes, centres = highs - lows, (lows + highs) / 2
    rows = []
    for low, high, size, centre in zip(lows, highs, sizes, centres, strict=True):
        offsets, touching = centres - centre, (sizes + size) / 2
        nearness = (0.1 + (np.maximum(abs(offsets) - touching, 0) ** 2).sum(axis=1)) ** -3
        beside, over = np.minimum(abs(offsets) / (0.01 + touching), 1).T ** 2
        over *= 1 - beside
        excess = np.c_[lows[:, 1] - low[1], highs[:, 1] - high[1], sizes[:, 0] - size[0]]
        row = [*np.log(0.1 + size), np.tanh(low[1]), np.tanh(high[1])]
        dx, dy = offsets.T
        for shares in beside * (dx < 0), beside * (dx > 0), over * (dy < 0), over * (dy > 0):
            weights = shares * nearness / (shares @ nearness + 0.01)
            row += [weights.sum(), *np.tanh(weights @ excess)]
        logs = np.log(0.1 + sizes)
        wider, taller = (logs - np.log(0.1 + size)).T
        gap_x, gap_y = (abs(offsets) - touching).T
        middle = np.tanh(dy / (0.1 + touching[:, 1]))
        neighbour = np.c_[taller, np.tanh(gap_x), middle, logs[:, 1] - logs[:, 0], logs[:, 1]]
        for shares in beside * (dx < 0), beside * (dx > 0):
            row += [*shares * nearness @ neighbour / (shares @ nearness + 0.01)]
        body = sizes.prod(axis=1) / ((sizes**2).sum(axis=1) + 1e-9) * sizes.max(axis=1).clip(0, 1)
        body[len(rows)] = 0
        line = body * np.exp(-abs(dx) / 2 - (gap_y.clip(0) / 0.3) ** 2 - (dy / 0.6) ** 2 / 2)
        line /= line.sum() + 0.01
        row += [line @ taller, line @ wider, *np.tanh(2 * line @ np.c_[excess[:, :2], dy])]
        row += [*body @ np.c_[taller, wider, np.tanh(8 * taller)] / (body.sum() + 0.01)]
        rows.append(row)
    return rows
