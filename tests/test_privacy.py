"""No subpackage uses a module, function or attribute that another one marks as private."""

import ast
from pathlib import Path

import pytest

import skstroke

ROOT = Path(skstroke.__file__).parent
SHARED = {"_ink", "_utils"}
TREES = {
    folder.parent.name: [ast.parse(path.read_bytes()) for path in folder.parent.rglob("*.py")]
    for folder in ROOT.glob("*/__init__.py")
}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def nodes(trees):
    return (node for tree in trees for node in ast.walk(tree))


def defined_names(trees):
    for node in nodes(trees):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                yield name
            case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(attr=name, ctx=ast.Store()):
                yield name


def imported_names(trees):
    for node in nodes(trees):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def foreign_private_names(package, trees):
    found = set()
    for name in imported_names(trees[package]):
        root, *path = name.split(".")
        if root == "skstroke" and path and path[0] not in {package, *SHARED}:
            found |= {name} if any(map(is_private, path[1:])) else set()
    # An attribute's owner is unknown, so it counts as foreign if only other subpackages define it.
    names = {other: set(defined_names(its_trees)) for other, its_trees in trees.items()}
    own = set().union(*(names.get(other, ()) for other in {package, *SHARED}))
    foreign = set(filter(is_private, set().union(*names.values()) - own))
    used = {node.attr for node in nodes(trees[package]) if isinstance(node, ast.Attribute)}
    return found | (used & foreign)


@pytest.mark.parametrize("package", sorted(TREES))
def test_a_subpackage_uses_no_private_name_of_another(package):
    assert foreign_private_names(package, TREES) == set()


def test_each_kind_of_use_is_found():
    sources = {
        "a": "from skstroke.b import _f, g\nimport skstroke.b._m\nthing._method()",
        "b": "def _method(): ...",
    }
    trees = {package: [ast.parse(source)] for package, source in sources.items()}
    assert foreign_private_names("a", trees) == {"skstroke.b._f", "skstroke.b._m", "_method"}
