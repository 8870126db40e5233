"""Public data sets, downloaded from their makers on first use."""

import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.utils import Bunch
from uncompresspy import LZWFile

from skstroke._utils.files import write_atomically
from skstroke._utils.validation import check_number, check_option
from skstroke.datasets._download import CHUNK_SIZE, DataHome, Remote, cache_folder, fetch
from skstroke.io import read_ink

CROHME = Remote(
    "CROHME23.zip",
    "https://zenodo.org/records/8428035/files/CROHME23.zip",
    "md5:9eb899ddb0e87c80a17f489bf6162c33",
)
PENDIGITS = Remote(
    "pendigits.zip",
    "https://archive.ics.uci.edu/static/public/81/pen+based+recognition+of+handwritten+digits.zip",
    "sha256:1e02bea023613c2b11c9492f6f34caf975420455934f3527d270cee9a1f03b64",
)
QUICKDRAW_URL = "https://storage.googleapis.com/quickdraw_dataset/full/raw"
_LIBSVM_URL = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass"
USPS_TRAIN = Remote("usps.bz2", f"{_LIBSVM_URL}/usps.bz2", "md5:ec16c51db3855ca6c91edd34d0e9b197")
USPS_TEST = Remote(
    "usps.t.bz2", f"{_LIBSVM_URL}/usps.t.bz2", "md5:8ea070ee2aca1ac39742fdd1ef5ed118"
)

# One folder of the archive mixes the training set with the test sets of 2012, 2013 and 2014, so
# only their names tell the files apart. Each subset has its names, and the number of its symbols.
_CROHME_FOLDER = "TC11_CROHME23/INKML/train/CROHME2019"
_CROHME_TRAINING_NAMES = [
    "2009*",  # MathBrush.
    "formulaire0[0-3][0-9]-*",  # HAMEX. Later forms are in the test set of 2012.
    "MfrDB*",
    "TrainData[12]_*",  # KAIST, as are the next two. Its other formulae are in that test set too.
    *(f"KME1G3_*_sub_{formula}" for formula in (10, 21, 22)),
    *(f"KME2G3_*_sub_{formula}" for formula in (22, 26, 28, 30, 35, 38, 65, 74, 81, 95, 96)),
    *("[0-9][0-9]_[A-Za-z][a-z][a-z]*", "1[0-9][0-9]_[A-Za-z][a-z][a-z]*"),  # ExpressMatch.
    *("[0-9]_em_*", "1[01]_em_*", "form00[0-9]-*"),  # The extension.
]
_CROHME_SUBSETS = {
    "train": (_CROHME_TRAINING_NAMES, 85_782),
    "2013": (["1[0-9][0-9]_em_*", "rit_4*", "ritm_4*"], 6_082),
    "2014": (["18_em_*", "[23][0-9]_em_*", "5[0-9][0-9]_em_*", "RIT_2014_*"], 10_019),
}


def fetch_crohme(
    subset: str = "train",
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Load the 101 mathematical symbols of the CROHME competitions, for research use only.

    Parameters
    ----------
    subset : {"train", "2013", "2014"}, default="train"
        The 85,782 training symbols, or the test set of that year. All come from the package of
        2023, a download of 1.8 GB.
    data_home : path, optional
        Files are kept in its sub-folder `skstroke`. By default, scikit-learn's data folder.
    download_if_missing : bool, default=True
        If False, raise an `OSError` instead of downloading.
    return_X_y : bool, default=False
        Return only `(data, target)`.

    Returns
    -------
    Bunch
        As from `read_ink`, with the makers and the terms of use in `DESCR`.
    """
    check_option("subset", subset, _CROHME_SUBSETS)
    names, n_symbols = _CROHME_SUBSETS[subset]
    path = fetch(CROHME, data_home, download_if_missing)
    patterns = [f"*/{_CROHME_FOLDER}/{name}.inkml" for name in names]
    symbols = read_ink(path / _CROHME_FOLDER, pattern=patterns)
    if len(symbols.data) != n_symbols:
        warnings.warn(
            f"{path} has {len(symbols.data):,} symbols in the subset {subset!r}, not the "
            f"{n_symbols:,} of the competition. Results will not compare with published ones.",
            stacklevel=2,
        )
    description = (
        "CROHME: symbols from handwritten formulae, collected and labelled by the organisers of "
        "the Competition on Recognition of Online Handwritten Mathematical Expressions (Mouchère "
        "et al.).\n\nTerms of use: research only."
    )
    return _result(symbols, description, return_X_y)


def fetch_pendigits(
    subset: str = "train",
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Load the UCI pen digits as they were drawn, not resampled.

    Parameters
    ----------
    subset : {"train", "test"}, default="train"
        7,494 digits by 30 writers, or 3,498 by 14 others.
    data_home, download_if_missing, return_X_y
        As in `fetch_crohme`.

    Returns
    -------
    Bunch
        As from `read_ink`, with the makers and the terms of use in `DESCR`.
    """
    check_option("subset", subset, ("train", "test"))
    path = fetch(PENDIGITS, data_home, download_if_missing)
    name = f"pendigits-orig.{subset[:3]}.Z"
    digits = read_ink(path / name)
    # Only a comment on each digit names its writer: the label, then the writer's number.
    with zipfile.ZipFile(path) as archive, LZWFile(BytesIO(archive.read(name))) as file:
        writers = re.findall(rb"\.COMMENT +\d +(\d+)", file.read())
    digits.meta["writer"] = [f"{subset}-{writer.decode()}" for writer in writers]
    description = (
        "Pen-Based Recognition of Handwritten Digits, by E. Alpaydin and F. Alimoglu (UCI Machine "
        "Learning Repository, data set 81).\n\nTerms of use: CC BY 4.0."
    )
    return _result(digits, description, return_X_y)


def fetch_quickdraw(
    categories: str | Sequence[str],
    *,
    n_per_class: int = 1000,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Load raw drawings from Google's Quick, Draw!, downloading only as many as are asked for.

    Parameters
    ----------
    categories : str or list of str
        Any of the 345 classes, such as `["circle", "paper clip"]`.
    n_per_class : int, default=1000
        How many drawings to take from the start of each class.
    data_home, download_if_missing, return_X_y
        As in `fetch_crohme`.

    Returns
    -------
    Bunch
        As from `read_ink`, with the makers and the terms of use in `DESCR`.
    """
    check_number("n_per_class", n_per_class, integer=True, at_least=1)
    names = [categories] if isinstance(categories, str) else list(dict.fromkeys(categories))
    if not names or not all(isinstance(it, str) and re.fullmatch(r"[\w -]+", it) for it in names):
        raise ValueError(f"categories must be names such as 'paper clip'; got {categories!r}.")
    paths = [_quickdraw_file(name, n_per_class, data_home, download_if_missing) for name in names]
    description = (
        "The Quick, Draw! Dataset, by Google: drawings by players of the game, each labelled with "
        "the word that they were asked to draw.\n\nTerms of use: CC BY 4.0."
    )
    return _result(read_ink(paths), description, return_X_y)


def _quickdraw_file(name: str, count: int, data_home: DataHome, download_if_missing: bool) -> Path:
    remote = Remote(
        f"quickdraw/{name}.first-{count}.ndjson", f"{QUICKDRAW_URL}/{quote(name)}.ndjson"
    )
    path = cache_folder(data_home) / remote.name
    whole = path.with_name(f"{name}.ndjson")
    if whole.exists():
        with whole.open("rb") as lines:
            write_atomically(path, _first_drawings(lines, count, whole.name))

    def excerpt(response: Any) -> bytes:
        return _first_drawings(response.iter_lines(CHUNK_SIZE), count, whole.name)

    return fetch(remote, data_home, download_if_missing, excerpt, by_hand=whole.name)


def _first_drawings(lines: Iterable[bytes], count: int, name: str) -> bytes:
    drawings = list(islice(filter(None, map(bytes.strip, lines)), count))
    try:
        json.loads(drawings[-1])
    except (IndexError, ValueError):
        raise ValueError(f"the drawings of {name} are cut short, or not JSON") from None
    return b"\n".join(drawings)


def fetch_usps(
    subset: str = "train",
    *,
    data_home: DataHome = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Load the USPS digits, scanned from envelopes.

    Parameters
    ----------
    subset : {"train", "test"}, default="train"
        7,291 or 2,007 digits.
    data_home, download_if_missing, return_X_y
        As in `fetch_crohme`.

    Returns
    -------
    Bunch
        `data`, of shape (n_digits, 16, 16) with ink as 1 and paper as 0; `target`, the strings
        "0" to "9"; and the makers and the terms of use in `DESCR`.
    """
    check_option("subset", subset, ("train", "test"))
    path = fetch(USPS_TRAIN if subset == "train" else USPS_TEST, data_home, download_if_missing)
    # This copy has pixels from -1 to 1, and numbers the digits from 1.
    pixels, classes = load_svmlight_file(path, n_features=256, dtype=np.float32, zero_based=False)
    digits = Bunch(
        data=(pixels.toarray().reshape(-1, 16, 16) + 1) / 2,
        target=(classes.astype(int) - 1).astype(str).astype(object),
    )
    description = (
        "USPS: digits scanned from envelopes by the United States Postal Service (J. J. Hull, "
        "1994), in the copy of the LIBSVM data collection.\n\nTerms of use: none are stated."
    )
    return _result(digits, description, return_X_y)


def _result(data_set: Bunch, description: str, return_X_y: bool) -> Any:
    return (data_set.data, data_set.target) if return_X_y else Bunch(**data_set, DESCR=description)
