"""`skstroke evaluate`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from skstroke._utils.files import write_atomically
from skstroke._utils.text import printable
from skstroke.cli._data import check_apart, read_data, report, require_labels
from skstroke.cli._models import make_models, model_input
from skstroke.cli._output import check_not_data, check_writable
from skstroke.evaluation import Study, evaluate

_N_CONFUSIONS = 10


def run(args: Namespace) -> None:
    """Evaluate the named models, and print the study."""
    if args.test and (args.by_writer or args.folds or not args.data):
        raise ValueError(
            "--test needs training data before it, and excludes --by-writer and --folds."
        )
    if args.folds == 1:
        raise ValueError("--folds must be at least 2.")
    if args.test_y_axis and not args.test:
        raise ValueError("--test-y-axis needs --test.")
    if args.report:
        check_writable(args.report)
    names = args.model or ["default"]
    data = read_data(args.data, args)
    models = make_models(names, data.kind)
    tested = read_data(args.test, args, args.test_y_axis) if args.test else data
    on_training_data = args.test == args.data  # Allowed, as it cannot be an oversight.
    if args.test and not on_training_data:
        check_apart(data, tested)
    require_labels(data)
    require_labels(tested)
    if tested.kind != data.kind:
        raise ValueError(f"{data.name} holds {data.kind}, but {tested.name} holds {tested.kind}.")
    if args.report:
        named = args.data + (args.test or [])
        check_not_data(args.report, named, data, tested, is_earlier_output=_is_report)

    context = "context" in names
    study = evaluate(
        models,
        model_input(data, context),
        data.target,
        cv=args.folds or 5,
        writers=data.meta if args.by_writer else None,
        test=(model_input(tested, context), tested.target) if args.test else None,
        memory=args.cache,
    )
    if n_skipped := len(data.skipped) + (len(tested.skipped) if args.test else 0):
        study.notes.append(f"Unreadable files and empty symbols ({n_skipped:,}) were skipped.")
    if not args.data:
        study.notes.append("The data is synthetic: these figures say little of real handwriting.")
    if on_training_data:
        study.notes.append("The test set is the training set, which flatters a model.")
    if context:
        study.notes.append("The model context relies on the given segmentation of expressions.")
    title = data.name + f", tested on {tested.name}" * bool(args.test)
    try:
        if args.report:
            page = study.to_html(tested.data, title=f"Study of {title}")
            write_atomically(args.report, page.encode())
            report(f"Wrote {args.report}")
    finally:  # A report that cannot be written must not cost the results.
        print(_as_json(study, title) if args.json else f"Data: {printable(title)}\n{study}")


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(16) == b"<!DOCTYPE html>\n" and b"<footer>skstroke " in file.read()


def _as_json(study: Study, title: str) -> str:
    """Describe all models, and the first one at the top level too."""
    models = _records(study.summary)
    confusions = study.confusions.groupby("model").head(_N_CONFUSIONS).drop(columns="samples")
    result = {
        **models[0],
        "n_train": study.n_train,
        "n_test": study.n_test,
        "n_classes": study.n_classes,
        "n_folds": study.folds["fold"].nunique(),
        "top_k": study.top_k,
        "data": title,
        "split": study.split,
        "notes": study.notes,
        "models": models,
        "comparisons": _records(study.comparisons),
        "confusions": _records(confusions),
    }
    return json.dumps(result, indent=2)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")  # JSON has no NaN.
