import errno
import json
import os
import pickle
import sys
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import sklearn
import skops.io
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import get_scorer_names
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    RepeatedStratifiedKFold,
    StratifiedKFold,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import skstroke
from skstroke import load, save
from skstroke._persistence._migrations import FORMAT
from skstroke._persistence._trust import is_trusted
from skstroke.features import HBF49
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier
from skstroke.preprocessing import InkPreprocessor
from skstroke.svm import KernelSVC
from tests.persistence import examples, stored

each_estimator = pytest.mark.parametrize("kind", examples.public_estimators())
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


@pytest.fixture(scope="module")
def data():
    return examples.training_data()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


@pytest.fixture
def saved(path, data):
    model = make_pipeline(StandardScaler(), KernelSVC()).fit(data["table"], data["y"])
    save(model, path)
    return model


def rewrite(path, member, change):
    """Edit one member, and leave the archive and its checksums sound."""
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


@each_estimator
def test_every_public_estimator_gives_identical_answers(kind, data, path):
    model = examples.fit_example(kind, data)
    save(model, path)
    loaded, expected = load(path), examples.answers(model, data)
    assert expected
    assert repr(loaded) == repr(model)
    assert not stored.private_names(path)
    assert_equal(examples.answers(loaded, data), expected)


@pytest.mark.parametrize(
    "last",
    [
        make_pipeline(make_union(PCA(3), SelectKBest(k=3)), KNeighborsClassifier(1)),
        OneVsOneClassifier(SVC()),
        OneVsAllClassifier(SGDClassifier()),
        TreeDecompositionClassifier(LogisticRegression(), random_state=np.random.RandomState(0)),
        RandomForestClassifier(2),
        HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2),
        RFE(KernelSVC(kernel="linear"), step=20),
        CalibratedClassifierCV(KernelSVC(), cv=2),
        GridSearchCV(KernelSVC(), {"C": range(1, 3)}, cv=StratifiedKFold(2), scoring="f1_macro"),
        KNeighborsClassifier(p=3, algorithm="ball_tree"),
        GaussianProcessClassifier(),
        GridSearchCV(KernelSVC(), {}, cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=2)),
        GridSearchCV(KernelSVC(), {}, cv=[(np.arange(16), np.arange(16, 24))]),
    ],
    ids=lambda last: type(last).__name__,
)
def test_pipelines_with_scikit_learns_steps(last, data, path):
    frame = pd.DataFrame({"ink": list(examples.input_for(HBF49(), data))})
    features = make_column_transformer((make_pipeline(InkPreprocessor(), HBF49()), "ink"))
    model = make_pipeline(features, StandardScaler().set_output(transform="pandas"), last)
    with threadpool_limits(1):  # OpenMP crawls when other tests have the cores.
        save(model.fit(frame, data["y"].astype(object)), path)
        assert_array_equal(load(path).predict(frame), model.predict(frame))


def test_every_named_scorer(path):
    scorers = {name: sklearn.metrics.get_scorer(name) for name in get_scorer_names()}
    save(GridSearchCV(KernelSVC(), {}, scoring=scorers), path)
    assert repr(load(path).scoring) == repr(scorers)


@pytest.mark.parametrize(
    "columns", [pd.Index(["a", "c"]), make_column_selector("a|c", dtype_include=np.number)]
)
def test_columns_chosen_with_pandas(columns, data, path):
    frame = pd.DataFrame(data["table"], columns=list("abcd"))
    save(make_column_transformer(("passthrough", columns)).fit(frame), path)
    assert_array_equal(load(path).transform(frame), frame[["a", "c"]])


def test_a_search_over_distributions_draws_the_same_candidates_again(data, path):
    space = {"C": scipy.stats.loguniform(1, 9), "degree": scipy.stats.randint(low=1, high=4)}
    search = RandomizedSearchCV(KernelSVC(), space, n_iter=3, cv=2, random_state=0)
    save(search.fit(data["table"], data["y"]), path)
    again = load(path).fit(data["table"], data["y"])
    assert again.cv_results_["params"] == search.cv_results_["params"]
    assert search.param_distributions["C"] is space["C"]
    assert b"def " not in ZipFile(path).read("schema.json")  # Their state holds source code.


def test_requests_for_metadata_survive(data, path):
    X, y, weights = data["table"], data["y"], np.linspace(0.01, 1, 24)
    with sklearn.config_context(enable_metadata_routing=True):
        save(make_pipeline(KernelSVC().set_fit_request(sample_weight="trust")), path)
        model = load(path).fit(X, y, trust=weights)
    assert_allclose(model.decision_function(X), KernelSVC().fit(X, y, weights).decision_function(X))


def test_what_cannot_be_stored_is_refused_with_its_cause(path):
    own = scipy.stats.rv_histogram(([1], [0, 1]))()
    with pytest.raises(ValueError, match=r"only the distributions that scipy\.stats names"):
        save(RandomizedSearchCV(KernelSVC(), {"C": own}), path)
    model = KernelSVC()
    model.itself = model
    with pytest.raises(ValueError, match="refers to itself"):
        save(model, path)


def test_an_estimator_is_trusted_as_soon_as_a_subpackage_exports_it(path, monkeypatch):
    kind = type("Novel", (BaseEstimator,), {"__module__": "skstroke.svm._novel"})
    monkeypatch.setattr(skstroke.svm, "Novel", kind, raising=False)
    with pytest.raises(ValueError, match=r"trusted, and not .*skstroke\.svm\._novel\.Novel"):
        save(kind(), path)
    monkeypatch.setattr(skstroke.svm, "__all__", ["Novel"])
    save(kind(), path)
    assert type(load(path)) is kind


@pytest.mark.parametrize(
    "keys", [(False, True), (0, 1), (0.5, 1.0), ("false", ""), np.array([0, 1], bool)]
)
def test_the_keys_of_class_weights_survive(keys, path):
    weights = dict(zip(keys, (2, 3), strict=True))
    save(KernelSVC(class_weight=weights), path)
    assert load(path).class_weight == weights


def test_a_file_is_compressed(path):
    save(StandardScaler().fit(np.ones((2, 100_000))), path)
    assert path.stat().st_size < 20_000


def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, path, monkeypatch):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=r"Cannot save .* trusted, and not .*<lambda>"):
        save(make_pipeline(FunctionTransformer(lambda X: X)), path)

    def fill_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(OSError, match=r"No space left.*model\.skops"):
        save(KernelSVC(), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@on_posix
def test_saving_again_keeps_permissions_and_links(saved, path):
    path.chmod(0o600)
    (link := path.with_name("latest")).symlink_to(path)
    save(KernelSVC(C=3), link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert load(path).C == 3


def test_bad_arguments(path):
    with pytest.raises(ValueError, match="an estimator, then a path"):
        save(path, KernelSVC())
    with pytest.raises(ValueError, match="not a regular file"):
        save(KernelSVC(), path.parent)
    with pytest.raises(FileNotFoundError, match=r"model\.skops"):
        save(KernelSVC(), path / "below")
    with pytest.raises(FileNotFoundError):
        load(path)


@pytest.mark.parametrize("write", [pickle.dumps, skops.io.dumps, lambda _: b""])
def test_foreign_files(write, path):
    path.write_bytes(write(StandardScaler()))
    with pytest.raises(ValueError, match=r"not a model that skstroke\.save wrote"):
        load(path)


def test_a_newer_file(saved, path):
    rewrite(path, "skstroke.json", lambda _: json.dumps({"format": FORMAT + 1, "skstroke": "9"}))
    with pytest.raises(ValueError, match=r"from skstroke '9'.*Upgrade skstroke"):
        load(path)


def test_a_newer_skops_protocol(saved, path):
    newer = {"protocol": 99, "_skops_version": "9"}
    rewrite(path, "schema.json", lambda text: json.dumps(json.loads(text) | newer))
    with pytest.raises(ValueError, match=r"^Cannot load .* protocol 99.*Upgrade skops"):
        load(path)


def test_another_scikit_learn_gives_its_usual_warning_and_is_named_in_an_error(saved, path):
    rewrite(path, "schema.json", lambda text: text.replace(sklearn.__version__.encode(), b"1.0"))
    with pytest.warns(InconsistentVersionWarning):
        load(path)
    rewrite(path, "schema.json", lambda text: text.replace(b"StandardScaler", b"FormerScaler"))
    with pytest.raises(ValueError, match=r"^Cannot load .*FormerScaler.*scikit-learn '1\.0'"):
        load(path)


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.EIO, "I/O"), ImportError()])
@pytest.mark.parametrize(("owner", "step"), [(ZipFile, "read"), (skops.io, "load")])
def test_an_error_of_the_environment_is_not_damage(error, owner, step, saved, path, monkeypatch):
    def fail(*args, **kwargs):
        raise error

    monkeypatch.setattr(owner, step, fail)
    with pytest.raises(type(error)):
        load(path)
    with pytest.raises(type(error)):
        save(saved, path)


def test_damage_anywhere_is_reported_or_harmless(saved, path, data):
    whole, expected = path.read_bytes(), saved.decision_function(data["table"])
    messages = []
    for at in range(0, len(whole), 41):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(content)
            try:
                model = load(path)
            except ValueError as error:
                messages.append(str(error))
            else:
                assert_array_equal(model.decision_function(data["table"]), expected)
    assert messages
    assert all("damaged" in message for message in messages)


def test_a_file_that_names_another_module_does_not_import_it(saved, path, monkeypatch):
    path.with_name("planted.py").write_text("class KernelSVC: pass")
    monkeypatch.syspath_prepend(path.parent)
    rewrite(path, "schema.json", lambda text: text.replace(b"skstroke.svm", b"planted"))
    with pytest.raises(ValueError, match=r"trusted, and not .*planted\.KernelSVC"):
        load(path)
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    "name",
    [
        "builtins.eval",
        "skstroke.save",
        "skstroke.__main__.main",
        "skstroke.io.write_inkml",
        "skstroke.features._context.with_context",
        "skstroke.svm._svc.KernelSVC",
        "skstroke._recognizers.SymbolClassifier",
        "skstroke.absent.KernelSVC",
        "skstroke.Ink",
        "functools.partial",
        "scipy.stats._continuous_distns.norm_gen",
        "sklearn.metrics._classification.check_array",
        "sklearn.metrics._dist_metrics.PyFuncDistance64",
    ],
)
def test_functions_and_lookalikes_are_not_trusted(name):
    assert not is_trusted(name)


def test_a_scikit_learn_tree_whose_nodes_point_outside_is_refused(data, path):
    model = DecisionTreeClassifier().fit(data["table"], data["y"])
    save(model, path)
    with ZipFile(path) as archive:
        (nodes,) = (name for name in archive.namelist() if b"left_child" in archive.read(name))
    root = model.tree_.__getstate__()["nodes"][:1].copy()
    before = root.tobytes()[:24]
    root["left_child"] = 10**6
    rewrite(path, nodes, lambda content: content.replace(before, root.tobytes()[:24]))
    with pytest.raises(ValueError, match=r"damaged.*disagree"):
        load(path)
