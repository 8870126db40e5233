"""A pytest plugin that puts our SVC in place of scikit-learn's, for scikit-learn's own tests."""

import inspect
import json
import re
from pathlib import Path

import pytest
import sklearn.svm

from skstroke.svm import SVC

passed = {}  # For each test that built an SVC.


def pytest_addoption(parser):
    parser.addoption("--outcomes", help="the JSON file to write")


def pytest_configure():
    sklearn.svm.SVC = SVC


def pytest_collection_modifyitems(items):
    """Keep the tests that name the class, or take it or an instance as a parameter."""

    def may_build_one(item):
        values = getattr(item, "callspec", None) and item.callspec.params.values()
        body = inspect.getsource(item.function).partition("def test_")[2]
        return re.search(r"\bSVC\b", body) or any(
            value is SVC or isinstance(value, SVC) for value in values or ()
        )

    items[:] = filter(may_build_one, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    def record(cls, *_, **__):
        passed[item.nodeid] = False
        return object.__new__(cls)

    SVC.__new__ = record
    result = yield  # Raises if the test fails.
    if item.nodeid in passed:
        passed[item.nodeid] = True
    return result


def pytest_sessionfinish(session):
    outcomes = {name.rpartition("/")[2]: value for name, value in passed.items()}
    Path(session.config.option.outcomes).write_text(json.dumps(outcomes))
