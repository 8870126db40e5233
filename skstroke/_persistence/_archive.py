"""The model file: a skops archive with one more member, which gives the format's version."""

import io
import json
from os import PathLike
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import skops.io
from sklearn.base import BaseEstimator
from skops.io.exceptions import UntrustedTypesFoundException

import skstroke
from skstroke._persistence._trust import check_tree_indices, is_trusted
from skstroke._utils.files import write_atomically

FORMAT = 1
_HEADER, _SCHEMA = "skstroke.json", "schema.json"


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
        _unpack(ZipFile(content), content)
    except Exception as error:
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
        except Exception as error:
            message = f"{path} is not a model that skstroke.save wrote, or it is damaged."
            raise ValueError(message) from error
        if version > FORMAT:
            raise ValueError(
                f"{path} has format {version}, from skstroke {writer!r}, and is newer than the "
                f"format {FORMAT} of skstroke {skstroke.__version__}. Upgrade skstroke."
            )
        try:
            return _unpack(archive, file)
        except Warning:  # The caller has asked for warnings as errors.
            raise
        except UntrustedTypesFoundException as error:
            raise ValueError(f"Cannot load {path}: {_cause(error)}") from error
        except Exception as error:  # Damage can surface as any error of any reader below.
            raise ValueError(f"{path} is damaged: {_cause(error)}") from error


def _pack(estimator: BaseEstimator) -> io.BytesIO:
    content = io.BytesIO()
    with (
        ZipFile(io.BytesIO(skops.io.dumps(estimator))) as plain,
        # Floats hardly repeat: searching harder takes twice as long, and saves a thirtieth.
        ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, json.dumps({"format": FORMAT, "skstroke": skstroke.__version__}))
        for name in plain.namelist():
            member: bytes | str = plain.read(name)
            if name == _SCHEMA:
                member = json.dumps(json.loads(member, object_hook=_keep_false_keys))
            archive.writestr(name, member)
    return content


def _keep_false_keys(node: dict[str, Any]) -> dict[str, Any]:
    """Spell the key False, as in a `class_weight`, so that skops's `bool(key)` restores it."""
    if node.get("__loader__") == "DictNode":
        kinds = (kind.get("__class__") for kind in node["key_types"]["content"])
        node["content"] = {
            "" if (kind, key) == ("bool", "false") else key: value
            for kind, (key, value) in zip(kinds, node["content"].items(), strict=True)
        }
    return node


def _unpack(archive: ZipFile, file: IO[bytes]) -> BaseEstimator:
    names: set[str] = set()
    json.loads(
        archive.read(_SCHEMA),
        object_hook=lambda node: names.add(f"{node.get('__module__')}.{node.get('__class__')}"),
    )
    estimator = skops.io.load(file, trusted=list(filter(is_trusted, names)))
    if not isinstance(estimator, BaseEstimator):
        raise ValueError(f"it holds a {type(estimator).__name__}, and not an estimator.")
    check_tree_indices(estimator)
    return estimator


def _cause(error: Exception) -> str:
    if isinstance(error, UntrustedTypesFoundException):
        # The rest of skops's message is about an argument that `load` does not have.
        names = str(error).splitlines()[0].partition(": ")[2]
        return f"only skstroke's and scikit-learn's own parts are trusted, and not {names}"
    return str(error) if isinstance(error, ValueError) else repr(error)
