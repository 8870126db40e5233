"""The frame that runs migrations, tried with made-up ones."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

from skstroke import load, save
from skstroke._persistence import _archive, _migrations
from skstroke._persistence._records import Record
from skstroke.multiclass import OneVsAllClassifier
from skstroke.svm import KernelSVC
from tests.persistence import stored
from tests.persistence.test_files import rewrite


@pytest.fixture
def add_formats(monkeypatch):
    def add(*migrations):
        monkeypatch.setattr(_migrations, "MIGRATIONS", [*_migrations.MIGRATIONS, *migrations])
        monkeypatch.setattr(_archive, "FORMAT", _archive.FORMAT + len(migrations))

    return add


def changing_c(change):
    return lambda record: Record(record.name, record.state | {"C": change(record.state["C"])})


def test_a_file_passes_through_the_later_migrations_in_order(add_formats, tmp_path):
    save(KernelSVC(C=3), tmp_path / "old")
    add_formats(changing_c(lambda C: C + 1))
    save(KernelSVC(C=3), tmp_path / "newer")
    add_formats(changing_c(lambda C: C * 10))
    assert load(tmp_path / "old").C == 40
    assert load(tmp_path / "newer").C == 30
    assert load(stored.read(1, "table/svc_unfitted")[0]).C == 40


def test_nested_and_shared_estimators_are_each_migrated_once(add_formats, tmp_path):
    shared = KernelSVC(C=2)
    search = GridSearchCV(Pipeline([("last", shared)]), [{"last": [shared, KernelSVC(C=3)]}], cv=2)
    save(search.fit(np.arange(8)[:, None], [0, 1] * 4), tmp_path / "model")
    add_formats(changing_c(lambda C: -C))
    loaded = load(tmp_path / "model")
    assert loaded.estimator["last"] is loaded.param_grid[0]["last"][0]
    assert [each.C for each in loaded.cv_results_["param_last"]] == [-2, -3]
    assert loaded.best_estimator_["last"].C == -search.best_estimator_["last"].C


def test_a_class_that_is_gone_can_become_a_composition(add_formats, tmp_path):
    def migrate(record):
        if record.name != "skstroke.multiclass.OneVsAllClassifier":
            return record
        [former] = record.state["estimators_"]
        return make_pipeline("passthrough", Record("skstroke.svm.KernelSVC", former.state))

    X, path = np.arange(9)[:, None], tmp_path / "model"
    model = OneVsAllClassifier(KernelSVC()).fit(X, np.arange(9) // 3)
    save(model, path)
    rewrite(path, "schema.json", lambda text: text.replace(b"skstroke.svm", b"skstroke._gone"))
    with pytest.raises(ValueError, match=r"trusted, and not .*_gone"):
        load(path)
    add_formats(migrate)
    assert isinstance(load(path), Pipeline)
    assert_array_equal(load(path).decision_function(X), model.decision_function(X))
