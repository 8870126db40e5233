"""The model file: a skops archive with one more member, which gives the format's version."""

import errno
import io
import json
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import sklearn
import skops.io
from sklearn.base import BaseEstimator
from skops.io.exceptions import UntrustedTypesFoundException

from skstroke._persistence._graph import substitute
from skstroke._persistence._migrations import FORMAT, upgrade
from skstroke._persistence._records import build, make_storable
from skstroke._persistence._schema import RECORD, Node, from_file, to_file, type_name
from skstroke._persistence._trust import check_tree_indices, is_trusted
from skstroke._utils.files import write_atomically
from skstroke._utils.version import __version__

_HEADER, _SCHEMA = "skstroke.json", "schema.json"


class _OtherVersionError(ValueError):
    """The file is sound, but needs another version of a library."""


def save(estimator: BaseEstimator, path: str | PathLike[str]) -> None:
    """Write an estimator or a pipeline to a compressed file that `load` reads safely.

    An existing file is replaced only once the new one is complete and has been read back.

    Parameters
    ----------
    estimator : estimator
        Made of skstroke's and scikit-learn's estimators, fitted or not.
    path : str or path
        Where to write.

    Raises
    ------
    ValueError
        If it holds something that `load` would refuse, such as a function of your own.

    Examples
    --------
    >>> import tempfile
    >>> from skstroke import load, save
    >>> from skstroke.svm import KernelSVC
    >>> model = KernelSVC().fit([[0.0], [1.0]], ["low", "high"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, f"{folder}/model.skops")
    ...     print(load(f"{folder}/model.skops").predict([[0.9]]))
    ['high']
    """
    if not isinstance(estimator, BaseEstimator):
        raise ValueError(f"save takes an estimator, then a path; got {type(estimator).__name__}.")
    try:
        content = _pack(estimator)
        _unpack(ZipFile(content), FORMAT)
    except Exception as error:
        _raise_if_from_environment(error)
        raise ValueError(f"Cannot save this {type(estimator).__name__}: {_cause(error)}") from error
    write_atomically(path, content.getbuffer())


def load(path: str | PathLike[str]) -> Any:
    """Read an estimator that `save` wrote, without running any code from the file.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    estimator : estimator
        It gives the same predictions as the one that was saved.

    Raises
    ------
    ValueError
        If the file is damaged, foreign or newer, or names a type outside the trusted list.
    """
    with Path(path).open("rb") as file:
        try:
            archive = ZipFile(file)
            header = json.loads(archive.read(_HEADER))
            version, writer = int(header["format"]), str(header["skstroke"])
            if version < 1:
                raise ValueError(f"There is no format {version}.")
        except Exception as error:
            _raise_if_from_environment(error)
            message = f"{path} is not a model that skstroke.save wrote, or it is damaged."
            raise ValueError(message) from error
        if version > FORMAT:
            raise ValueError(
                f"{path} has format {version}, from skstroke {writer!r}, and is newer than the "
                f"format {FORMAT} of skstroke {__version__}. Upgrade skstroke."
            )
        try:
            return _unpack(archive, version)
        except (UntrustedTypesFoundException, _OtherVersionError) as error:
            raise ValueError(f"Cannot load {path}: {_cause(error)}") from error
        except Exception as error:  # Damage can surface as any error of any reader below.
            _raise_if_from_environment(error)
            raise ValueError(f"{path} is damaged: {_cause(error)}") from error


def _pack(estimator: BaseEstimator) -> io.BytesIO:
    plain = _dump(substitute(estimator, make_storable))
    schema = json.loads(plain.read(_SCHEMA), object_hook=to_file)
    header = {"format": FORMAT, "skstroke": __version__}
    return _copy(plain, {_HEADER: header, _SCHEMA: schema}, ZIP_DEFLATED)


def _unpack(archive: ZipFile, version: int) -> BaseEstimator:
    names: set[str] = set()
    sklearn_versions: set[str] = set()

    def visit(node: Node) -> Node:
        names.add(type_name(node := from_file(node)))
        if "_sklearn_version" in node:
            sklearn_versions.add(str(node["_sklearn_version"]["content"]).strip('"'))
        return node

    schema = json.loads(archive.read(_SCHEMA), object_hook=visit)
    content = _copy(archive, {_SCHEMA: schema}, ZIP_STORED)  # This tests every checksum.
    try:
        records = skops.io.load(content, trusted=[RECORD, *filter(is_trusted, names)])
        estimator = substitute(upgrade(records, version), build)
    except Exception as error:
        _raise_if_from_environment(error)
        _raise_if_other_version(error, schema, sklearn_versions)
        raise
    if not isinstance(estimator, BaseEstimator):
        raise ValueError(f"it holds a {type(estimator).__name__}, and not an estimator.")
    check_tree_indices(estimator)
    return estimator


def _dump(value: Any) -> ZipFile:
    return ZipFile(io.BytesIO(skops.io.dumps(value)))


def _copy(source: ZipFile, documents: dict[str, Any], compression: int) -> io.BytesIO:
    """Return an archive of the JSON `documents` and of the other members of `source`."""
    content = io.BytesIO()
    # Floats hardly repeat: searching harder takes twice as long, and saves a thirtieth.
    with ZipFile(content, "w", compression, compresslevel=1) as archive:
        for name, document in documents.items():
            archive.writestr(name, json.dumps(document))
        for name in dict.fromkeys(source.namelist()):
            if name not in documents:
                archive.writestr(name, source.read(name))
    return content


def _raise_if_from_environment(error: Exception) -> None:
    """Let an error through if it says nothing about the model, such as a failing disk's."""
    # A damaged archive can make its reader seek before the start, or raise OSError with no number.
    is_system = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
    if is_system or isinstance(error, MemoryError | ImportError | Warning):
        raise error


def _raise_if_other_version(error: Exception, schema: Node, sklearn_versions: set[str]) -> None:
    """Name the library whose version may explain why a file with sound checksums fails to load."""
    protocol, writer = schema["protocol"], schema["_skops_version"]
    if protocol > json.loads(_dump(None).read(_SCHEMA))["protocol"]:
        raise _OtherVersionError(
            f"it has skops protocol {protocol}, from skops {writer!r}, which is newer than that of "
            f"skops {skops.__version__}. Upgrade skops."
        ) from error
    others = [f"scikit-learn {other!r}" for other in sklearn_versions - {sklearn.__version__}]
    others += [f"skops {writer!r}"] if writer != skops.__version__ else []
    if others:
        raise _OtherVersionError(
            f"{_cause(error).rstrip('.')}. It was saved with {' and '.join(others)}, and here are "
            f"scikit-learn {sklearn.__version__} and skops {skops.__version__}."
        ) from error


def _cause(error: Exception) -> str:
    if isinstance(error, UntrustedTypesFoundException):
        # The rest of skops's message is about an argument that `load` does not have.
        names = str(error).splitlines()[0].partition(": ")[2]
        return f"only skstroke's and scikit-learn's own parts are trusted, and not {names}"
    if isinstance(error, RecursionError):
        return "it holds an object that refers to itself."
    return str(error) if isinstance(error, ValueError) else repr(error)
