"""From one-vs-one margins to the scores and probabilities of scikit-learn's `SVC`.

Margins have a row for each pair, in the order (0, 1), (0, 2), ..., and favour its later class.
libsvm's decision values are their negatives, so the sigmoid `1 / (1 + exp(A * value + B))` for the
earlier class is `1 / (1 + exp(B - A * margin))`.
"""

import math

import numpy as np
from scipy.special import expit

from skstroke._utils.jit import jit

N_FOLDS = 5
_LEAST_PROBABILITY = 1e-7
_MAX_NEWTON_STEPS = 100
_GRADIENT_TOLERANCE = 1e-5


@jit
def class_scores(n_classes: int, margins: np.ndarray) -> np.ndarray:
    """Return each class's votes plus its summed margins, squeezed to within a third of a vote."""
    n_samples = margins.shape[1]
    votes, sums = np.zeros((n_classes, n_samples)), np.zeros((n_classes, n_samples))
    pair = 0
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            for i in range(n_samples):
                margin = margins[pair, i]
                votes[first, i] += margin <= 0
                votes[second, i] += margin > 0
                sums[first, i] -= margin
                sums[second, i] += margin
            pair += 1
        for i in range(n_samples):
            votes[first, i] += sums[first, i] / (3 * (abs(sums[first, i]) + 1))
    return votes.T


def pair_numbers(n_classes: int) -> np.ndarray:
    """Return a table whose entry `[a, b]` or `[b, a]` is the number of that pair."""
    first, second = np.triu_indices(n_classes, 1)
    numbers = np.zeros((n_classes, n_classes), np.intp)
    numbers[first, second] = numbers[second, first] = np.arange(len(first))
    return numbers


def shuffled_folds(n_samples: int, seed: int) -> list[np.ndarray]:
    """Return the folds that scikit-learn's libsvm draws: a Fisher-Yates shuffle, cut in five."""
    bits = np.random.MT19937()
    bits.state = np.random.RandomState(seed).get_state(legacy=False)  # type: ignore[assignment]
    draws = np.random.Generator(bits).integers(np.arange(n_samples, 0, -1), dtype=np.uint32)
    order = list(range(n_samples))
    for i, draw in enumerate(draws.tolist()):
        order[i], order[i + draw] = order[i + draw], order[i]
    return np.split(np.array(order), np.arange(1, N_FOLDS) * n_samples // N_FOLDS)


def fit_sigmoids(
    pairs: np.ndarray, margins: np.ndarray, is_first: np.ndarray, n_pairs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return Platt's A and B of every pair, by Newton's method (Lin, Lin and Weng, 2007).

    Entry `e` is a held-out margin in the pair `pairs[e]`, of a sample of its first class or not.
    """

    def total(terms: np.ndarray) -> np.ndarray:
        return np.bincount(pairs, terms, n_pairs)

    def losses(A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = A[pairs] * margins - B[pairs]
        return total(np.logaddexp(0, logits) - targets * logits), logits

    n_first, n_second = total(is_first), total(~is_first)
    targets = np.where(is_first, 1 - 1 / (n_first + 2)[pairs], 1 / (n_second + 2)[pairs])
    A, B = np.zeros(n_pairs), np.log((n_second + 1) / (n_first + 1))
    (loss, logits), lengths = losses(A, B), np.ones(n_pairs)
    for _ in range(_MAX_NEWTON_STEPS):
        chances = expit(logits)
        errors, curvatures = chances - targets, chances * (1 - chances)
        by_A, by_B = total(errors * margins), -total(errors)
        is_open = (np.maximum(abs(by_A), abs(by_B)) >= _GRADIENT_TOLERANCE) & (lengths > 1e-10)
        if not is_open.any():
            break
        # The Hessian, kept positive definite where all of a pair's margins are equal.
        AA, BB = total(curvatures * margins**2) + 1e-12, total(curvatures) + 1e-12
        AB = -total(curvatures * margins)
        scale = is_open * lengths / np.maximum(AA * BB - AB**2, 1e-24)
        step_A, step_B = scale * (AB * by_B - BB * by_A), scale * (AB * by_A - AA * by_B)
        # A pair whose loss does not fall enough stays, and tries half the step next time.
        new_loss, new_logits = losses(A + step_A, B + step_B)
        falls = is_open & (new_loss < loss + 1e-4 * (by_A * step_A + by_B * step_B))
        A, B = A + falls * step_A, B + falls * step_B
        loss, logits = np.where(falls, new_loss, loss), np.where(falls[pairs], new_logits, logits)
        lengths = np.where(falls, 1.0, lengths / 2)
    return A, B


@jit(vectorize=True)
def coupled_probabilities(
    n_classes: int, A: np.ndarray, B: np.ndarray, margins: np.ndarray
) -> np.ndarray:
    """Return a column for each class, by algorithm 2 of Wu, Lin and Weng (2004).

    It minimises `p @ Q @ p` over probabilities `p`, one class at a time. It stops where libsvm
    does, which is early enough to show in the third digit.
    """
    result = np.empty((margins.shape[1], n_classes))
    Q, Qp = np.empty((n_classes, n_classes)), np.empty(n_classes)
    for i in range(len(result)):
        p, pair = result[i], 0
        for c in range(n_classes):
            p[c], Q[c, c] = 1 / n_classes, 0.0
        for first in range(n_classes):
            for second in range(first + 1, n_classes):
                wins = 1 / (1 + math.exp(B[pair] - A[pair] * margins[pair, i]))
                wins = min(max(wins, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
                Q[first, second] = Q[second, first] = -wins * (1 - wins)
                Q[first, first] += (1 - wins) * (1 - wins)
                Q[second, second] += wins * wins
                pair += 1
        for _ in range(max(100, n_classes)):
            pQp, error = 0.0, 0.0
            for c in range(n_classes):
                product = 0.0
                for other in range(n_classes):
                    product += Q[c, other] * p[other]
                Qp[c] = product
                pQp += p[c] * product
            for c in range(n_classes):
                error = max(error, abs(Qp[c] - pQp))
            if error < 0.005 / n_classes:
                break
            for c in range(n_classes):
                step = (pQp - Qp[c]) / Q[c, c]
                shrink = 1 / (1 + step)  # Brings the sum of `p` back to 1.
                p[c] += step
                pQp = (pQp + step * (step * Q[c, c] + 2 * Qp[c])) * shrink * shrink
                for other in range(n_classes):
                    Qp[other] = (Qp[other] + step * Q[c, other]) * shrink
                    p[other] *= shrink
    return result
