"""A recogniser of format 1 held its parts side by side. In format 2 they form a pipeline."""

from typing import Any

import numpy as np

from skstroke._persistence._records import Record

State = dict[str, Any]

_CONTEXT_COLUMNS = """
    width height top bottom left_presence left_top left_bottom left_width right_presence
    right_top right_bottom right_width above_presence above_top above_bottom above_width
    below_presence below_top below_bottom below_width left_height_ratio left_gap left_middle
    left_aspect left_height right_height_ratio right_gap right_middle right_aspect right_height
    line_height_ratio line_width_ratio line_top line_bottom line_middle others_height_ratio
    others_width_ratio others_taller
"""
_DEFAULT_WEIGHTS = {"orientations": 1.4, "directions": 0.9, "trajectory": 0.5, "hbf49": 0.7}


def symbol_classifier(old: State) -> State:
    """Convert a `SymbolClassifier`. The earliest had no tremor, no network and less context."""
    state: State = {"tremor": "auto", "network": "auto"} | old
    columns = _CONTEXT_COLUMNS.split()[: state.pop("_n_context_columns", 20)]
    if "classes_" in state:
        state["_context_columns"] = columns if state["context"] else []
        state.setdefault("tremor_", False)
    if "classifier_" not in state:
        return _shell(state, None)
    preprocessor = state.pop("preprocessor_")
    union = {
        "standardize": "auto",
        "preprocessor": preprocessor,
        "tremor_weight": 0.5 * state["tremor_"],
        "pace_weight": 0.3 * state["pace"],
        "context_weight": 1.5 * state["context"],
        "preprocessor_": preprocessor,
        "context_columns_": state["_context_columns"],
    }
    return _shell(state, Record("skstroke.features.SymbolUnion", union))


def digit_classifier(old: State) -> State:
    """Convert a `DigitClassifier`, which goes on reading blank crops as it did."""
    state = dict(old)
    if "preprocessor_" in state:
        normalizer = state["preprocessor_"]
        state["preprocessor_"] = Record(normalizer.name, normalizer.state | {"dtype": "float32"})
    if "classifier_" not in state:
        return _shell(state, None)
    union = Record("skstroke.features.ScaledUnion", {"standardize": False})
    return _shell(state | {"_rejects_blanks": False}, union)


def _shell(state: State, union: Record | None) -> State:
    """Move the fitted parts, if there are any, into steps that start with `union`."""
    state["max_stored_samples"] = 1000
    if "_remembered" in state:
        state["_stored"] = _stored(*state.pop("_remembered"))
    if union is not None:
        projection, transformers = state.pop("projection_").state, state.pop("features_")
        n_features, n_components = projection["components_"].shape
        weights = getattr(state["features"], "transformer_weights", None) or {}
        weights = _DEFAULT_WEIGHTS if state["features"] is None else weights
        union.state |= {
            "transformers": [(k, part, weights.get(k, 1.0)) for k, part in transformers.items()],
            "n_jobs": state["n_jobs"],
            "transformers_": transformers,
            "mean_": projection["mean_"],
            "limit_": projection["upper_"],
            "scale_": np.ones(n_features, np.float32),  # The components include the scales.
        }
        state["_steps"] = [
            ("features", union),
            ("projection", _projection(projection)),
            ("classifier", _margin_classifier(state, n_components)),
        ]
        state["detector_"], state["logit_offsets_"] = None, np.zeros(len(state["classes_"]))
    return state


def _stored(y: np.ndarray | None = None, *samples: np.ndarray) -> State | None:
    if y is None:
        return None
    weights, writers = np.ones(len(y)), np.zeros(len(y), np.uint64)
    return {"samples": list(samples), "y": y, "weights": weights, "writers": writers}


def _projection(old: State) -> Record:
    n_features = len(old["components_"])
    state = {key: old[key] for key in ("n_components", "shrinkage", "components_")}
    state |= {"mean_": np.zeros(n_features, np.float32), "n_features_in_": n_features}
    return Record("skstroke.features.Projection", state)


def _margin_classifier(recognizer: State, n_features: int) -> Record:
    """Take the classifier and the networks out of the recogniser's state."""
    classifier, voter = recognizer.pop("classifier_"), recognizer.pop("network_", None)
    if voter is not None:
        sizes = tuple(layer.shape[1] for layer in voter.state["networks_"][0][:-1])
        added = {"n_epochs": 10, "hidden_layer_sizes": sizes, "n_features_in_": n_features}
        voter = Record("skstroke.neural.CommitteeClassifier", voter.state | added)
    state = {
        "estimator": classifier,
        "voter": voter,
        "ruled_out": -0.7,
        "flattening": 0.2,
        "steepness": 8.0,
        "vote_share": 1 / 3,
        "clear_lead": 1.0,
        "estimator_": classifier,
        "voter_": voter,
        "classes_": recognizer["classes_"],
        "class_sums_": recognizer.pop("_class_sums"),
        "n_features_in_": n_features,
    }
    return Record("skstroke.multiclass.MarginClassifier", state)
