import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.collections import LineCollection, PolyCollection
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from skstroke import plot
from skstroke.datasets import make_symbols
from skstroke.evaluation import evaluate
from skstroke.features import HBF49
from skstroke.multiclass import TreeDecompositionClassifier
from skstroke.neighbors import AssociativeMemoryClassifier
from skstroke.preprocessing import InkPreprocessor, Smoother

TEE = [[(0, 0), (4, 0)], [(2, 0), (2, 4)]]
INK = make_symbols(6, random_state=0).data
AWKWARD_LABELS = ["\\sqrt", "$", "<", "$\\frac{$", "_x", "100%"]
DIGITS = load_digits()


def texts(display):
    display.figure_.draw_without_rendering()  # Text that is taken for TeX fails only now.
    return [text.get_text() for text in display.ax_.texts]


def collection(display, kind):
    return [item for item in display.ax_.collections if type(item) is kind][-1]


def test_a_sheet_shows_order_and_direction_with_y_downward():
    display = plot.SheetDisplay.from_samples([TEE])
    bar, stem = collection(display, LineCollection).get_segments()
    np.testing.assert_allclose([bar, stem], 0.18 * (np.array(TEE) - 2), atol=1e-12)
    assert display.ax_.yaxis_inverted()
    assert texts(display) == ["1", "2"]
    right, down = (path.vertices[0] for path in collection(display, PolyCollection).get_paths())
    assert right[0] > bar[-1, 0]
    assert down[1] > stem[-1, 1]


@pytest.mark.parametrize("X", [INK, list(INK), DIGITS.images[:6], DIGITS.data[:6]])
def test_labels_stay_text(X):
    assert texts(plot.SheetDisplay.from_samples(X, AWKWARD_LABELS))[-6:] == AWKWARD_LABELS


def test_long_labels_take_two_lines_and_missing_ones_are_left_blank():
    display = plot.SheetDisplay.from_samples(
        DIGITS.images[:3], [None, "a" * 20 + "z" * 20, "exclamation_point"]
    )
    assert texts(display) == ["a" * 14 + "…\n" + "z" * 15, "exclamation_\npoint"]


def test_degenerate_symbols_are_drawn_within_their_cells():
    shapes = [[[(1, 1)]], [[(1, 1)] * 5, [(1, 1)]], [[(0, 0), (1e-9, 0)]], [[(1e9, 0), (1e9, 1)]]]
    display = plot.SheetDisplay.from_samples(shapes, n_columns=1)
    texts(display)
    points = np.concatenate(collection(display, LineCollection).get_segments())
    assert np.abs(points - points.round()).max() < 0.4


def test_a_display_draws_on_the_axes_that_it_is_given():
    figure, (_, ax) = plt.subplots(2)
    display = plot.SheetDisplay(INK).plot(ax)
    assert (display.ax_, display.figure_) == (ax, figure)
    assert ax.collections


def test_preprocessing_follows_a_pipeline_as_far_as_it_gives_ink():
    model = make_pipeline(Smoother(), "passthrough", InkPreprocessor(), HBF49(), GaussianNB())
    display = plot.PreprocessingDisplay.from_estimator(model, INK[:2])
    assert len(display.stages) == 2 + len(InkPreprocessor().get_steps())
    assert display.stages[0][1] == INK[:2]
    np.testing.assert_allclose(
        display.stages[-1][1].points, model[:3].transform(INK[:2]).points, atol=1e-6
    )
    assert {"Input", "Dehooker", "Stroke\nSorter"} <= set(texts(display))


def test_confusions_show_the_samples_that_were_misread():
    true, predicted = ["$", "$", "$", "<", "<", None], ["$", "\\sqrt", "\\sqrt", "$", "<", "<"]
    display = plot.ConfusionsDisplay.from_predictions(DIGITS.images[:6], true, predicted)
    assert {"$", "\\sqrt", "2 (66.7%)", "1 (50.0%)"} <= set(texts(display))
    shown = [image.get_array() for image in display.ax_.images]
    np.testing.assert_array_equal(shown, DIGITS.images[[1, 2, 3]])


def test_a_missing_label_leaves_the_others_integers():
    display = plot.ConfusionsDisplay.from_predictions(DIGITS.images[:2], [7, None], [1, 1])
    assert "7" in texts(display)


def test_confusions_without_mistakes():
    model = DummyClassifier().fit(INK, [1] * 6)
    assert texts(plot.ConfusionsDisplay.from_estimator(model, INK, [1] * 6)) == ["No mistakes"]


def test_displays_of_a_study():
    models = {"$\\frac{$": GaussianNB(), "_dummy": DummyClassifier()}
    study = evaluate(models, DIGITS.data, DIGITS.target, verbose=False)
    cost = plot.CostDisplay.from_study(study, cost="predict")
    texts(cost)
    assert [text.get_text() for text in cost.ax_.get_legend().get_texts()] == list(models)
    marks = np.concatenate([line.get_xydata() for line in cost.ax_.lines])
    np.testing.assert_allclose(marks, study.summary[["predict_seconds", "accuracy"]] * [1, 100])
    assert study.split in cost.ax_.get_title("left")

    display = plot.ConfusionsDisplay.from_study(
        study, DIGITS.data, model="_dummy", n_pairs=2, n_examples=3
    )
    assert set(display.confusions["model"]) == {"_dummy"}
    assert len(display.ax_.images) == 6
    with pytest.raises(ValueError, match="model must be one of"):
        plot.ConfusionsDisplay.from_study(study, DIGITS.data, model="other")
    with pytest.raises(ValueError, match="too few"):
        plot.ConfusionsDisplay.from_study(study, DIGITS.data[:3])


def test_a_tree_gives_its_rules_and_the_classes_of_its_leaves():
    X, y = np.repeat([[0], [10], [20]], 8, axis=0), np.repeat(["$", "\\sqrt", "<"], 8)
    model = make_pipeline(TreeDecompositionClassifier(DummyClassifier(), class_limit=1)).fit(X, y)
    display = plot.TreeDisplay.from_estimator(model, feature_names=["width"])
    leaves = {f"1 class, 8 samples\n{label}" for label in y}
    assert set(texts(display)) == {"yes", "no", "width\n≤ 5", "width\n≤ 15", *leaves}
    rows = {text.get_text()[-1]: text.get_position()[1] for text in display.ax_.texts}
    assert (rows["$"], rows["t"], rows["<"]) == (0, 1, 2)
    assert texts(display.plot(max_depth=0)) == ["3 classes, 24 samples\n$  <  \\sqrt"]
    with pytest.raises(ValueError, match="2 feature_names for 1"):
        plot.TreeDisplay.from_estimator(model, feature_names=["a", "b"])
    with pytest.raises(ValueError, match="got DummyClassifier"):
        plot.TreeDisplay.from_estimator(DummyClassifier().fit(X, y))


def test_tangents_bear_the_names_of_what_they_do():
    y, x = np.mgrid[-7:8, -7:8]
    display = plot.TangentDisplay.from_image(np.exp(-(x**2 + y**2) / 8))
    tangents = dict(zip(texts(display)[-7:], display.tangents, strict=True))
    assert np.abs(tangents["Rotation"]).max() < 0.05 * np.abs(tangents["Scale"]).max()
    np.testing.assert_allclose(tangents["Shift x"], -tangents["Shift x"][:, ::-1], atol=1e-9)
    np.testing.assert_allclose(tangents["Shift y"], tangents["Shift x"].T, atol=1e-9)
    assert tangents["Thickness"].min() >= 0
    assert not plot.TangentDisplay.from_image(np.zeros(16)).tangents.any()


@pytest.mark.parametrize(("metric", "X"), [("tangent", DIGITS.images), ("euclidean", DIGITS.data)])
def test_a_memorys_path_runs_from_the_query_to_its_answer(metric, X):
    memory = AssociativeMemoryClassifier(2, metric=metric, random_state=0)
    memory.fit(X[:100], DIGITS.target[:100])
    display = plot.MemoryPathDisplay.from_estimator(memory, X[200])
    assert texts(display)[-1] == f"Memory: {memory.predict(X[[200]])[0]}"
    np.testing.assert_array_equal(display.ax_.images[0].get_array(), DIGITS.images[200])
    energies = display.energy_ax_.lines[0].get_ydata()
    np.testing.assert_array_equal(energies, memory.paths(X[[200]])[0].energies)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.SheetDisplay.from_samples([]), "1 to 1,000 samples"),
        (lambda: plot.SheetDisplay.from_samples([TEE] * 1001), "1 to 1,000 samples"),
        (lambda: plot.SheetDisplay.from_samples([TEE], ["a", "b"]), "2 labels for 1"),
        (lambda: plot.SheetDisplay.from_samples(TEE), "bare stroke"),
        (lambda: plot.PreprocessingDisplay.from_estimator(Smoother(), [TEE] * 51), "1 to 50"),
        (lambda: plot.ConfusionsDisplay.from_predictions([TEE], [1, 2], [1, 2]), "inconsistent"),
    ],
)
def test_mistakes_are_explained(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
