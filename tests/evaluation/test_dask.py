"""Whatever goes through joblib gives the same results on a real cluster."""

import os

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skstroke.datasets import make_symbols
from skstroke.evaluation import evaluate
from skstroke.features import HBF49
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier
from skstroke.selection import GeneticSearchCV
from skstroke.svm import KernelSVC, KernelSVCCV

distributed = pytest.importorskip("distributed", reason="install the extra dask")

SYMBOLS = make_symbols(120, n_classes=4, noise=3, random_state=0)
SHORT_SEARCH = {"population_size": 4, "n_tries": 1, "max_generations": 2}


def recognizer(classifier):
    return make_pipeline(HBF49(), StandardScaler(), classifier)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def on_cluster(client, function):
    """Call `function` under the Dask backend, and make sure that other processes did work."""

    def count_tasks():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    assert os.getpid() not in client.run(os.getpid).values()
    before = count_tasks()
    with joblib.parallel_config(backend="dask"):
        result = function()
    assert count_tasks() > before
    return result


def test_a_study(client, tmp_path):
    models = {"svm": recognizer(KernelSVC()), "bayes": recognizer(GaussianNB())}

    def run(memory=None):
        return evaluate(
            models, SYMBOLS.data, SYMBOLS.target, cv=3, writers=SYMBOLS.meta, memory=memory
        )

    local, remote = run(), on_cluster(client, lambda: run(tmp_path))
    assert remote.predictions.equals(local.predictions)
    assert remote.comparisons.equals(local.comparisons)
    assert run(tmp_path).folds.equals(remote.folds)  # Equal times show that nothing ran again.


@pytest.mark.parametrize(
    "model",
    [
        recognizer(OneVsAllClassifier(SVC(), n_jobs=2)),
        recognizer(OneVsOneClassifier(SVC(), n_jobs=2)),
        recognizer(KernelSVCCV(KernelSVC(), {"C": [0.1, 10], "gamma": [0.01, 0.1]}, cv=2)),
        GridSearchCV(recognizer(KernelSVC()), {"kernelsvc__C": [0.1, 10]}, cv=2),
        recognizer(TreeDecompositionClassifier(KernelSVC(), random_state=0, n_jobs=2)),
        recognizer(GeneticSearchCV(KernelSVC(), cv=2, random_state=0, **SHORT_SEARCH)),
    ],
    ids=["one-vs-all", "one-vs-one", "KernelSVCCV", "GridSearchCV", "tree", "genetic"],
)
def test_meta_estimators_and_searches(client, model):
    def run():
        return clone(model).fit(SYMBOLS.data, SYMBOLS.target).decision_function(SYMBOLS.data)

    np.testing.assert_allclose(on_cluster(client, run), run(), atol=1e-5)
