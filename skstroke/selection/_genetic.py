"""A genetic search over features and parameters."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_random_state, get_tags, indexable
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from skstroke._utils.images import as_rows
from skstroke._utils.search import (
    RefittedSearch,
    configure,
    rank_scores,
    search_results,
    time_results,
)
from skstroke._utils.validation import check_labels, check_number, check_option
from skstroke.selection._breeding import breed
from skstroke.selection._fitness import Archive, select
from skstroke.selection._genome import Genome


class GeneticSearchCV(SelectorMixin, RefittedSearch):
    """Evolve a subset of the features and an estimator's parameters together.

    A chromosome holds a binary code for each parameter and a bit for each feature. Its fitness is
    its cross-validated score, and ties go to fewer features. No candidate is evaluated twice.
    With a `KernelSVC`, the folds share their work as in `KernelSVCCV`.

    `best_score_` is the best of many tries on the same folds, and so too high: judge the result
    on samples that the search never saw.

    Parameters
    ----------
    estimator : estimator
        The model to tune.
    param_space : dict, default=None
        For each parameter, a range `(low, high)` or a list of choices. A range between two
        integers holds only integers. None searches the features alone.
    select_features : bool, default=True
        If false, `X` reaches the estimator as it is, and may be ink or anything else.
    scale : {"log", "linear"}, default="log"
        How codes are spread over a range. One that starts at zero or below is always linear.
    n_bits : int, default=20
        Length of each parameter's code.
    population_size : int, default=20
        Chromosomes in a generation.
    n_tries : int, default=20
        Each founder of the population is the fittest of this many random chromosomes.
    max_generations : int, default=100
        Stop after this many generations,
    n_iter_no_change : int, default=25
        or after this many without a fitter chromosome.
    crossover_rate : float, default=0.7
        Probability that two parents swap the bits between two random points.
    mutation_rate : float, default=None
        Probability that a bit flips. By default one bit a chromosome does, on average.
    scoring : str or callable, default=None
        One metric, as for `cross_val_score`. A candidate that fails scores NaN, with a warning.
    cv : int, splitter or iterable, default=None
        The folds, which all candidates share; five by default.
    refit : bool, default=True
        Fit the best candidate on all the data.
    random_state : int, RandomState or None, default=None
        Seed of the evolution. The result does not depend on `n_jobs`.
    n_jobs : int or None, default=None
        How many candidates to evaluate at once, through joblib.
    verbose : int, default=0
        Show a progress bar on standard error.

    Attributes
    ----------
    support_ : ndarray of shape (n_features_in_,)
        Which features the best candidate keeps. Empty if `select_features` is false.
    cv_results_ : dict
        As in `GridSearchCV`, with each candidate's `support` and `n_features` too.
    history_ : dict of ndarrays
        For each `generation`, from the founders at 0: the `best_score` so far and its
        `n_features`, the population's `mean_score`, and `n_evaluations` so far.
    best_params_, best_score_, best_index_, best_estimator_, n_splits_, refit_time_
        As in `GridSearchCV`. The best estimator takes the selected features only.

    References
    ----------
    C.-L. Huang and C.-J. Wang, "A GA-Based Feature Selection and Parameters Optimization for
    Support Vector Machines", Expert Systems with Applications 31(2), 2006.

    E. R. da Silva Júnior, *Investigação de técnicas de extração e seleção de características e
    classificadores aplicados ao problema de classificação de dígitos manuscritos de imagens de
    documentos históricos*, bachelor's thesis, University of Pernambuco, 2007.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skstroke.selection import GeneticSearchCV
    >>> from skstroke.svm import KernelSVC
    >>> X, y = load_iris(return_X_y=True)
    >>> space = {"C": (0.01, 1000), "gamma": (1e-5, 0.5)}
    >>> search = GeneticSearchCV(KernelSVC(), space, n_tries=2, max_generations=5, random_state=0)
    >>> search.fit(X, y).best_score_ > 0.95
    True
    >>> search.transform(X).shape == (150, search.support_.sum())
    True
    """

    def __init__(
        self,
        estimator: Any,
        param_space: Mapping[str, Any] | None = None,
        *,
        select_features: bool = True,
        scale: str = "log",
        n_bits: int = 20,
        population_size: int = 20,
        n_tries: int = 20,
        max_generations: int = 100,
        n_iter_no_change: int = 25,
        crossover_rate: float = 0.7,
        mutation_rate: float | None = None,
        scoring: Any = None,
        cv: Any = None,
        refit: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.param_space = param_space
        self.select_features = select_features
        self.scale = scale
        self.n_bits = n_bits
        self.population_size = population_size
        self.n_tries = n_tries
        self.max_generations = max_generations
        self.n_iter_no_change = n_iter_no_change
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.scoring = scoring
        self.cv = cv
        self.refit = refit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Run the search. Stacked images count as flat rows, and `groups` go to the splitter."""
        self._check_parameters()
        if y is None:
            raise ValueError("GeneticSearchCV requires y to be passed, but the target y is None.")
        X, y, groups = indexable(self._check_input(X, reset=True), check_labels(y), groups)
        splits = list(check_cv(self.cv, y, classifier=is_classifier(self)).split(X, y, groups))
        if not splits:
            raise ValueError("cv yields no splits.")
        n_features = X.shape[1] if self.select_features else 0
        space = {} if self.param_space is None else self.param_space
        genome = Genome(space, self.n_bits, self.scale, n_features)
        # A misspelt parameter would otherwise fail each candidate in turn.
        configure(self.estimator, genome.decode(np.ones(genome.length, bool)).params)
        archive = Archive(self.estimator, X, y, splits, self.scoring, self.n_jobs)
        self._run(genome, archive)
        archive.warn_of_failures()
        self._record(archive)
        self._refit(select(X, self.support_), y)
        return self

    def transform(self, X: Any) -> Any:
        """Return the selected features of `X`."""
        return super().transform(as_rows(X)[0])

    def _check_parameters(self) -> None:
        for name in "select_features", "refit":
            check_option(name, getattr(self, name), (True, False))
        check_option("scale", self.scale, ("log", "linear"))
        check_number("n_bits", self.n_bits, integer=True, at_least=1, at_most=52)
        check_number("population_size", self.population_size, integer=True, at_least=2)
        check_number("max_generations", self.max_generations, integer=True, at_least=0)
        for name in "n_tries", "n_iter_no_change":
            check_number(name, getattr(self, name), integer=True, at_least=1)
        check_number("crossover_rate", self.crossover_rate, at_least=0, at_most=1)
        if self.mutation_rate is not None:
            check_number("mutation_rate", self.mutation_rate, at_least=0, at_most=1)
        if not (self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring)):
            raise ValueError(f"scoring must be one metric; got {self.scoring!r}.")

    def _check_input(self, X: Any, reset: bool) -> Any:
        if not self.select_features:
            return X
        tags = get_tags(self).input_tags
        return validate_data(
            self,
            as_rows(X)[0],
            reset=reset,
            accept_sparse=["csr", "csc"] if tags.sparse else False,
            dtype=None,
            ensure_all_finite=not tags.allow_nan,
        )

    def _generations(self, genome: Genome, archive: Archive) -> Iterator[list[int]]:
        """Yield each generation without end, as indices into the archive, fittest first."""
        rng = check_random_state(self.random_state)
        mutation_rate = 1 / genome.length if self.mutation_rate is None else self.mutation_rate

        def rank(chromosomes: np.ndarray) -> tuple[np.ndarray, list[int]]:
            chromosomes = genome.repair(chromosomes, rng)
            indices = archive.evaluate([genome.decode(row) for row in chromosomes])
            order = sorted(range(len(indices)), key=lambda at: archive.loss(indices[at]))
            return chromosomes[order], [indices[at] for at in order]

        draws = (rng.random((self.n_tries, genome.length)) for _ in range(self.population_size))
        population = np.array([rank(draw < 0.5)[0][0] for draw in draws])
        archive.raise_unless_any_scored()
        while True:
            population, indices = rank(population)
            yield indices
            population = breed(population, self.crossover_rate, mutation_rate, rng)

    def _run(self, genome: Genome, archive: Archive) -> None:
        """Evolve until a stopping rule holds; set `best_index_` and `history_`."""
        history, best, born = [], -1, 0
        with tqdm(total=self.max_generations + 1, unit="gen", disable=not self.verbose) as bar:
            for generation, indices in enumerate(self._generations(genome, archive)):
                if indices[0] != best:
                    best, born = indices[0], generation
                row = {
                    "best_score": archive.means[best],
                    "n_features": np.count_nonzero(archive.candidates[best].support),
                    "mean_score": np.nanmean([archive.means[index] for index in indices]),
                    "n_evaluations": len(archive.candidates),
                }
                history.append({"generation": generation} | row)
                bar.set_postfix(row, refresh=False)
                bar.update()
                if generation in (self.max_generations, born + self.n_iter_no_change):
                    break
        self.best_index_ = best
        self.history_ = {name: np.array([row[name] for row in history]) for name in history[0]}

    def _record(self, archive: Archive) -> None:
        params, supports, _ = zip(*archive.candidates, strict=True)
        scores, *times = np.array(archive.outcomes).transpose(2, 0, 1)
        results = search_results(params, {"score": scores}) | time_results(*times)
        # Rank the archive's rounded means, so that the ranks agree with the choice of the best.
        results["rank_test_score"] = rank_scores(np.array(archive.means))
        results["support"] = np.array(supports)
        results["n_features"] = results["support"].sum(axis=1)
        self.cv_results_, self.n_splits_ = results, scores.shape[1]
        self.best_params_, self.support_ = params[self.best_index_], supports[self.best_index_]
        self.best_score_ = float(results["mean_test_score"][self.best_index_])

    def _input_of_best(self, X: Any) -> Any:
        return select(self._check_input(X, reset=False), self.support_)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        if not self.support_.size:
            raise ValueError("No features were selected, since select_features was false.")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags
