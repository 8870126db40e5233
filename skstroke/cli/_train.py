"""`skstroke train`."""

import time
from argparse import Namespace
from pathlib import Path

import pandas as pd

from skstroke._persistence import load, save
from skstroke._utils.fitting import fit_parameters
from skstroke._utils.text import printable
from skstroke.cli._data import read_data, report, require_labels
from skstroke.cli._models import make_models, model_input
from skstroke.cli._output import check_not_data, check_writable


def run(args: Namespace) -> None:
    """Fit the named model on all labelled samples, and save it."""
    check_writable(args.output)
    data = read_data(args.data, args)
    check_not_data(args.output, args.data, data, is_earlier_output=_is_model)
    require_labels(data)
    (model,) = make_models([args.model], data.kind).values()
    labelled = pd.notna(data.target)
    if not labelled.all():
        report(f"Samples without a label ({(~labelled).sum():,}) are left out")
    X, y = model_input(data, args.model == "context")[labelled], data.target[labelled]
    if (n_classes := len(set(y))) < 2:
        raise ValueError(f"Training needs two classes or more, but {data.name} has only {y[0]!r}.")
    report(f"Fitting {len(y):,} samples")
    start = time.perf_counter()
    model.fit(X, y, **fit_parameters(model, None, groups=data.meta["writer"][labelled]))
    seconds = time.perf_counter() - start
    save(model, args.output)
    print(
        f"Saved {printable(args.output)}: the {args.model} model for {data.kind}, fitted on "
        f"{len(y):,} samples of {n_classes:,} classes in {seconds:.1f} s"
    )


def _is_model(path: Path) -> bool:
    try:
        load(path)
    except ValueError:
        return False
    return True
