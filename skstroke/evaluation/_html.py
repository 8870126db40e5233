"""A study as a web page."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from skstroke._ink import Ink
from skstroke._ink.drawing import sheet_svg
from skstroke._utils.text import printable
from skstroke._utils.version import __version__
from skstroke.evaluation._results import Results
from skstroke.evaluation._text import comparison_cells, confusion_cells, preamble, summary_cells
from skstroke.evaluation.samples import as_drawable

_N_CONFUSIONS, _N_EXAMPLES, _THUMBNAIL = 10, 8, 96

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white;
       max-width: 58rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.5rem } h2 { font-size: 1.2rem; margin-top: 2.2rem } h3 { font-size: 1rem }
p { margin: .4rem 0 } small, footer { color: #555 } footer { margin-top: 3rem; font-size: .85rem }
summary { cursor: pointer; margin: .5rem 0 } .wide { overflow-x: auto; margin: .6rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .25rem .8rem; text-align: right; border-bottom: 1px solid #ddd }
th { border-bottom-color: #1a1a1a } .text { text-align: left }
svg, img { vertical-align: middle } img { height: 48px; margin: 4px; image-rendering: pixelated }
"""


class _Markup(str):
    """Text that is HTML already. Any other text is escaped."""


def _escape(value: Any) -> str:
    return escape(printable(value))


def html_page(study: Results, X: Any, title: str) -> str:
    """Return a whole document."""
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{_escape(title)}</title><style>{_STYLE}</style>'
        f"</head>\n<body><h1>{_escape(title)}</h1>\n{html_body(study, X)}\n<footer>skstroke "
        f"{__version__}, scikit-learn {sklearn.__version__}</footer></body></html>\n"
    )


def html_body(study: Results, X: Any) -> str:
    """Return the sections, with examples of the confusions if there are samples to draw."""
    samples = None if X is None else as_drawable(X)
    if samples is not None and len(samples) <= study.predictions["sample"].max():
        raise ValueError("X must hold the samples that the study tested, but it has too few.")
    parts = [f"<p>{_escape(line)}</p>" for line in preamble(study)]
    parts += ["<h2>Accuracy and cost</h2>", _table(summary_cells(study), ["Model"])]
    if study.folds["fold"].nunique() > 1:
        parts.append("<small>Mean accuracy and median time, ± the deviation over folds.</small>")
    if len(study.comparisons):
        parts += [
            "<h2>Paired tests</h2>",
            _table(comparison_cells(study), ["Model", "Against"]),
            "<small>p is the larger of McNemar’s exact test and, with several folds, the corrected "
            "t-test over them, with Holm’s adjustment for the number of pairs.</small>",
        ]
    parts.append("<h2>Mistakes</h2>")
    for model in study.summary["model"]:
        parts += [f"<h3>{_escape(model)}</h3>", *_mistakes(study, model, samples)]
    return "\n".join(parts)


def _mistakes(study: Results, model: str, samples: Ink | np.ndarray | None) -> list[str]:
    confusions = study.confusions[study.confusions["model"] == model].head(_N_CONFUSIONS)
    if confusions.empty:
        return ["<p>None.</p>"]
    cells = confusion_cells(confusions)
    if samples is not None:
        cells["Examples"] = pd.Series(
            [_draw(samples[chosen[:_N_EXAMPLES]]) for chosen in confusions["samples"]],
            index=cells.index,
            dtype=object,
        )
    errors = study.errors_by_class[study.errors_by_class["model"] == model]
    by_class = {
        "Class": errors["true"],
        "Tested": errors["n_test"].map("{:,}".format),
        "Errors": errors["errors"].map("{:,}".format),
        "Error rate": errors["error_rate"].map("{:.1%}".format),
    }
    return [
        _table(cells, ["Written", "Read as", "Examples"]),
        "<details><summary>Errors by class</summary>",
        _table(pd.DataFrame(by_class), ["Class"]),
        "</details>",
    ]


def _draw(samples: Ink | np.ndarray) -> _Markup:
    if isinstance(samples, Ink):
        return _Markup(sheet_svg(list(samples)))
    return _Markup("".join(map(_image_tag, samples.astype(float))))


def _image_tag(image: np.ndarray) -> str:
    from PIL import Image  # Only images need Pillow.

    shades = 255 - 255 * (image - image.min()) / (np.ptp(image) or 1)
    picture, file = Image.fromarray(shades.astype(np.uint8)), io.BytesIO()
    picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    picture.save(file, "PNG")
    return f'<img alt="" src="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}">'


def _table(cells: pd.DataFrame, text_columns: Sequence[str]) -> str:
    classes = [' class="text"' * (name in text_columns) for name in cells]

    def row(tag: str, values: Iterable[Any]) -> str:
        texts = (value if isinstance(value, _Markup) else _escape(value) for value in values)
        tags = (f"<{tag}{kind}>{text}</{tag}>" for kind, text in zip(classes, texts, strict=True))
        return f"<tr>{''.join(tags)}</tr>"

    rows = [row("th", cells), *(row("td", values) for values in cells.itertuples(index=False))]
    # The classes stop Jupyter's MathJax from typesetting labels.
    return f'<div class="wide tex2jax_ignore mathjax_ignore"><table>{"".join(rows)}</table></div>'
