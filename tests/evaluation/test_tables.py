import numpy as np
import pandas as pd
import pytest

from skstroke.evaluation import Study


def study_of(n_test, **errors):
    """A study whose models get the first few samples of each fold wrong."""
    predictions, costs = [], []
    for model, counts in errors.items():
        for fold, count in enumerate(counts):
            wrong = np.arange(n_test) < count
            task = {"model": model, "fold": fold}
            answers = {"true": 0, "predicted": wrong.astype(int), "rank": 1 + wrong}
            predictions.append(pd.DataFrame({**task, "sample": range(n_test), **answers}))
            sizes = {"n_train": 2 * n_test, "n_test": n_test}
            costs.append({**task, **sizes, "fit_seconds": 10.0**fold, "predict_seconds": 1.0})
    return Study(
        pd.concat(predictions, ignore_index=True),
        pd.DataFrame(costs),
        n_classes=2,
        top_k=1,
        split="",
        notes=[],
    )


def test_one_split_is_judged_by_mcnemar():
    (row,) = study_of(100, a=[2], b=[8]).comparisons.to_dict("records")
    assert (row["only_model_right"], row["only_other_right"]) == (6, 0)
    assert row["difference"] == pytest.approx(0.06)
    assert row["p_value"] == pytest.approx(2 * 0.5**6)


def test_folds_that_vary_are_judged_by_the_corrected_t_test():
    t = 0.2 / np.sqrt((1 / 3 + 1 / 2) * 0.1**2)
    expected = 1 - t / np.sqrt(2 + t**2)  # Student's distribution with two degrees of freedom.
    study = study_of(100, a=[0, 0, 0], b=[10, 20, 30])
    assert study.comparisons["p_value"].item() == pytest.approx(expected)


def test_one_error_in_every_fold_is_no_proof():
    study = study_of(10, a=[0, 0, 0], b=[1, 1, 1])
    assert study.comparisons["p_value"].item() == pytest.approx(0.25)


def test_equal_models_do_not_differ():
    assert study_of(10, a=[1, 2], b=[1, 2]).comparisons["p_value"].item() == 1


def test_several_pairs_get_holms_adjustment():
    p_values = study_of(100, a=[0], b=[4], c=[10]).comparisons["p_value"]
    np.testing.assert_allclose(p_values, [1 * 2 * 0.5**4, 3 * 2 * 0.5**10, 2 * 2 * 0.5**6])


def test_times_are_medians_and_models_keep_their_order():
    study = study_of(10, z=[1, 1, 1], a=[2, 2, 2])
    assert study.summary["fit_seconds"].tolist() == [10, 10]
    for table in study.summary, study.errors_by_class, study.confusions:
        assert table["model"].tolist() == ["z", "a"]


def test_a_study_without_mistakes():
    study = study_of(10, a=[0, 0])
    assert study.confusions.empty
    assert study.comparisons.empty
    assert "100.00 ± 0.00" in str(study)
    assert "<p>None.</p>" in study.to_html()
