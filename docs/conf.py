"""The manual as a site, with an API reference: `sphinx-build -W docs site`."""

import re
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import skstroke

project, release = "skstroke", skstroke.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title, html_show_copyright = "furo", "skstroke", False
myst_heading_anchors = 3
default_role = "literal"
smartquotes = False
add_module_names = False
toc_object_entries_show_parents = "hide"
napoleon_use_param = napoleon_use_rtype = False  # Types are prose, not names to link.
napoleon_custom_sections = [("Attributes", "params_style")]
autodoc_typehints = "none"  # The docstrings give the types.
autodoc_default_options = {"members": True, "inherited-members": True}

SECTIONS = {
    "Start": "guide cli",
    "Data": "formats tables images datasets",
    "Models": "recognizers strokes digits svm multiclass saving evaluation",
    "Background": "how-it-works benchmarks limits contributing",
    "API reference": "reference/*",
}


def write_reference(app: Any) -> None:
    """Write a page for each public module."""
    folder = Path(app.srcdir, "reference")
    folder.mkdir(exist_ok=True)
    names = (module.name for module in iter_modules(skstroke.__path__, "skstroke."))
    for name in "skstroke", *names:
        if not name.startswith(("skstroke._", "skstroke.cli")):
            page = f"{name}\n{'=' * len(name)}\n\n.. automodule:: {name}\n"
            (folder / f"{name}.rst").write_text(page)


def adapt_page(app: Any, name: str, source: list[str]) -> None:
    """Turn a page that was written for GitHub into one for the site."""
    # The site lacks the repository's other files, so only the text of such links stays.
    source[0] = re.sub(r"\[([^\]]+)\]\(\.\./[^)]*\)", r"\1", source[0])
    if name == "index":
        for caption, pages in SECTIONS.items():
            lines = "```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages.split()
            source[0] += "\n".join(["", *lines, "```\n"])


def escape_underscores(app: Any, what: str, name: str, item: Any, options: Any, lines: Any) -> None:
    """Keep the name of a fitted attribute, such as classes_, from being read as a link."""
    for number, line in enumerate(lines):
        if not line.lstrip().startswith((">>>", "...")):
            lines[number] = re.sub(r"(`+[^`]*`+)|(?<=\w)_\b", lambda m: m[1] or r"\_", line)


def skip_member(app: Any, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """Leave what estimators inherit from scikit-learn to its own manual."""
    is_foreign = str(getattr(member, "__module__", "")).startswith("sklearn")
    return is_foreign or None


def setup(app: Any) -> None:
    """Connect the functions above."""
    app.connect("builder-inited", write_reference)
    app.connect("source-read", adapt_page)
    app.connect("autodoc-process-docstring", escape_underscores)
    app.connect("autodoc-skip-member", skip_member)
