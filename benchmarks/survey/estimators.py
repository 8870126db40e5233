"""Cases for the transformers, samplers, classifiers and searches."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.stats import loguniform
from sklearn import multiclass as sklearn_multiclass
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    StratifiedKFold,
    cross_validate,
)
from sklearn.neighbors import LocalOutlierFactor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.survey import peers
from benchmarks.survey.ladder import SIZES, Call, Case
from benchmarks.survey.samples import IMAGES, INK, TABLE, Kind
from skstroke import (
    DigitClassifier,
    Ink,
    SymbolClassifier,
    features,
    image,
    multiclass,
    neighbors,
    preprocessing,
    svm,
)
from skstroke.neural import CommitteeClassifier
from skstroke.selection import GeneticSearchCV
from skstroke.tree import TwoingTreeClassifier
from tests.features import naive as naive_features
from tests.image import naive as naive_image
from tests.preprocessing import naive as naive_steps

IMAGE_SIZES = [size for size in SIZES if size <= 100_000]  # More would fill the memory.


def sizes_of(kind: Kind, least: int = 1) -> list[int]:
    return sorted({max(size, least) for size in (IMAGE_SIZES if kind is IMAGES else SIZES)})


def each(function: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    return lambda items: list(map(function, items))


def function_case(name: str, how: str, kind: Kind, ours: Callable, peer: Callable) -> Case:
    """Compare two functions of the samples alone."""

    def prepare(size: int) -> tuple[Call, Call]:
        X, _ = kind.take(size)
        return partial(ours, X), partial(peer, X)

    return Case(name, how, "NumPy", prepare, sizes_of(kind))


def transformer_case(transformer: Any, kind: Kind, peer: Callable) -> Case:
    fitted = cache(lambda: transformer.fit(kind.take(100)[0]))
    name = type(transformer).__name__
    return function_case(name, "transform", kind, lambda X: fitted().transform(X), peer)


def sampler_case(sampler: Any, kind: Kind, distort: Callable) -> Case:
    def prepare(size: int) -> tuple[Call, Call]:
        X, y = kind.take(size)
        copy = each(lambda sample: [distort(sample) for _ in range(sampler.n_copies)])
        return partial(sampler.fit_resample, X, y), partial(copy, X)

    return Case(type(sampler).__name__, "fit_resample", "NumPy", prepare, sizes_of(kind))


def fit_case(model: Any, kind: Kind, peer_name: str, peer: Any, least: int = 0) -> Case:
    """Compare two fits. The smallest has one sample a class, or `least` in all."""

    def prepare(size: int) -> tuple[Call, Call]:
        return partial(model.fit, *kind.take(size)), partial(peer.fit, *kind.take(size))

    sizes = sizes_of(kind, max(least, kind.n_classes))
    return Case(type(model).__name__, "fit", peer_name, prepare, sizes)


def model_cases(
    model: Any, kind: Kind, peer_name: str, peer: Any, method: str = "predict"
) -> Iterator[Case]:
    """Compare two fits, and then `method` of the fitted models."""
    fitted = cache(lambda: [clone(it).fit(*kind.training_set()) for it in (model, peer)])

    def prepare(size: int) -> tuple[Call, Call]:
        ours, theirs = (partial(getattr(it, method), kind.take(size)[0]) for it in fitted())
        return ours, theirs

    yield fit_case(model, kind, peer_name, peer)
    yield Case(type(model).__name__, method, peer_name, prepare, sizes_of(kind))


def ink_cases() -> Iterator[Case]:
    def convert(size: int) -> tuple[Call, Call]:
        lists = [[stroke.tolist() for stroke in symbol] for symbol in INK.take(size)[0]]
        return partial(Ink, lists), partial(peers.to_arrays, lists)

    yield Case("Ink", "from lists", "NumPy", convert, SIZES[:-2])
    for step, twin in [
        (preprocessing.DuplicateRemover(), each(naive_steps.remove_duplicates)),
        (preprocessing.Resampler(8), each(partial(naive_steps.resample, spacing=8))),
        (preprocessing.Smoother(), each(naive_steps.smooth)),
        (preprocessing.Dehooker(), each(naive_steps.dehook)),
        (preprocessing.StrokeOrienter(), each(naive_steps.orient)),
        (preprocessing.StrokeSorter(), naive_steps.sort),
        (preprocessing.BoxNormalizer(), naive_steps.normalize),
        (preprocessing.InkPreprocessor(), naive_steps.preprocess),
        (features.HBF49(), naive_features.hbf49),
        (maps := features.DirectionMaps(), partial(naive_features.direction_maps, settings=maps)),
        (path := features.Trajectory(), partial(naive_features.trajectory, settings=path)),
    ]:
        yield transformer_case(step, INK, each(twin))
    yield sampler_case(preprocessing.InkAugmenter(), INK, peers.distort)
    yield function_case(
        "with_context",
        "",
        INK,
        lambda X: features.with_context(X, np.arange(len(X)) // 10),
        lambda X: [naive_features.context(X[at : at + 10]) for at in range(0, len(X), 10)],
    )
    parts = [("path", features.Trajectory(), 2), ("hbf49", features.HBF49(), 1)]
    scaled = make_pipeline(make_union(*(part for _, part, _ in parts)), StandardScaler())
    clean = preprocessing.InkPreprocessor()
    for union, peer in [
        (features.ScaledUnion(parts), scaled),
        (features.SymbolUnion(parts, clean), make_pipeline(clean, scaled)),
    ]:
        yield from model_cases(union, INK, "FeatureUnion", peer, "transform")
    plain = make_pipeline(FunctionTransformer(peers.path_points), SVC(C=8))
    yield from model_cases(SymbolClassifier(), INK, "SVC on 32 points", plain)


def image_cases() -> Iterator[Case]:
    elements = image.Granulometry().elements
    spectra = each(lambda it: [naive_image.pattern_spectrum(it, name, 16) for name in elements])
    yield transformer_case(image.ImageNormalizer(), IMAGES, each(peers.deslant))
    yield transformer_case(image.Zoning(), IMAGES, peers.zoning)
    yield transformer_case(image.Granulometry(), IMAGES, spectra)
    yield transformer_case(image.GradientMaps(), IMAGES, peers.gradient_histograms)
    yield sampler_case(image.ImageAugmenter(), IMAGES, peers.warp)
    yield function_case(
        "tangent_distances",
        "to 100 images",
        IMAGES,
        lambda X: neighbors.tangent_distances(X, IMAGES.take(100)[0]),
        lambda X: peers.two_sided_distances(X, IMAGES.take(100)[0]),
    )
    seed = {"random_state": 0}
    pixels = make_pipeline(FunctionTransformer(peers.flat), SVC(C=8))
    for model, peer_name, peer in [
        (neighbors.TangentNeighborsClassifier(), "NumPy, one-sided", peers.NearestPlane()),
        (neighbors.PrototypeClassifier(**seed), "NumPy, one-sided", peers.NearestPlane(True)),
        (neighbors.AssociativeMemoryClassifier(**seed), "NumPy, ten steps", peers.Attractors(True)),
        (neighbors.RBFNetworkClassifier(**seed), "k-means and ridge", peers.GaussianUnits()),
        (DigitClassifier(), "SVC on pixels", pixels),
    ]:
        yield from model_cases(model, IMAGES, peer_name, peer)


def table_cases() -> Iterator[Case]:
    ridge, ours, theirs = RidgeClassifier(), svm.KernelSVC(C=8), SVC(C=8)
    one_vs_rest = sklearn_multiclass.OneVsRestClassifier(ridge)
    one_vs_one = sklearn_multiclass.OneVsOneClassifier(ridge)
    for model, peer_name, peer in [
        (ours, "SVC", theirs),
        (svm.LibSVC(C=8, probability=False), "SVC", theirs),
        (multiclass.OneVsAllClassifier(ridge), "scikit-learn's", one_vs_rest),
        (multiclass.OneVsOneClassifier(ridge), "scikit-learn's", one_vs_one),
        (multiclass.TreeDecompositionClassifier(ours, random_state=0), "SVC", theirs),
        (TwoingTreeClassifier(), "Gini tree", DecisionTreeClassifier()),
        (multiclass.MarginClassifier(ours), "SVC", theirs),
        (CommitteeClassifier(), "one MLPClassifier", MLPClassifier((384, 256), max_iter=10)),
    ]:
        yield from model_cases(model, TABLE, peer_name, peer)
    yield from model_cases(features.Projection(16), TABLE, "PCA", PCA(16), "transform")
    detector, outliers = neighbors.NoveltyDetector(), LocalOutlierFactor(novelty=True)
    yield from model_cases(detector, TABLE, "LocalOutlierFactor", outliers, "score_samples")

    def score_folds(size: int) -> tuple[Call, Call]:
        X, y = TABLE.take(size)
        splits = list(StratifiedKFold(3).split(X, y))
        plain = partial(cross_validate, theirs, X, y, cv=splits)
        return lambda: svm.FoldScorer(ours, y, splits).run(X, [{}]), plain

    yield Case("FoldScorer", "run", "cross_validate", score_folds, sizes_of(TABLE, 100))

    grid = {"C": [2, 8], "gamma": [0.01, 0.03]}
    search = GridSearchCV(theirs, grid, cv=3)
    yield fit_case(svm.KernelSVCCV(ours, grid, cv=3), TABLE, "GridSearchCV", search, least=100)
    evolution = {"population_size": 4, "n_tries": 1, "max_generations": 2, "random_state": 0}
    genetic = GeneticSearchCV(ours, {"C": (1.0, 100.0)}, cv=3, **evolution)  # Up to 12 candidates.
    search = RandomizedSearchCV(theirs, {"C": loguniform(1, 100)}, cv=3, random_state=0)
    yield fit_case(genetic, TABLE, "RandomizedSearchCV", search, least=100)
