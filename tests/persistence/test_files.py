import json
import os
import pickle
import sys
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal, assert_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from skstroke import load, save
from skstroke._persistence._migrations import FORMAT
from skstroke._persistence._trust import is_trusted
from skstroke.features import HBF49
from skstroke.multiclass import OneVsAllClassifier, OneVsOneClassifier, TreeDecompositionClassifier
from skstroke.preprocessing import InkPreprocessor
from skstroke.svm import KernelSVC
from tests.persistence import examples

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


def test_another_scikit_learn_gives_its_usual_warning(saved, path):
    def age(node):
        if "__id__" in (version := node.get("_sklearn_version", {})):
            version["content"] = '"1.0"'
        return node

    rewrite(path, "schema.json", lambda text: json.dumps(json.loads(text, object_hook=age)))
    with pytest.warns(InconsistentVersionWarning):
        load(path)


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
        "skstroke.svm._other.KernelSVC",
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
