"""Getting a file into the cache, whole and unharmed or not at all."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.datasets import get_data_home
from tqdm import tqdm

from skstroke._utils.files import write_atomically
from skstroke._utils.version import __version__

CHUNK_SIZE = 1 << 16
_TIMEOUT = 60  # Seconds of silence from a server.
_HEADERS = {"User-Agent": f"skstroke/{__version__}"}  # Some servers refuse anonymous scripts.

DataHome = str | os.PathLike[str] | None


class Remote(NamedTuple):
    """A file on the server of a data set's makers."""

    name: str  # In the cache.
    url: str
    checksum: str | None = None  # An algorithm and a digest, as in "md5:0a1b...".


def cache_folder(data_home: DataHome) -> Path:
    return Path(get_data_home(data_home), "skstroke")


def fetch(
    remote: Remote,
    data_home: DataHome,
    download_if_missing: bool,
    excerpt: Callable[[Any], bytes] | None = None,
    by_hand: str | None = None,
) -> Path:
    """Return the path of a file in the cache.

    The file must have its checksum, unless `excerpt` takes a part from the server's response.
    `by_hand` is another name for a user's own copy.
    """
    path = cache_folder(data_home) / remote.name
    remedy = f"Download {remote.url} by hand and save it as {path.with_name(by_hand or path.name)}"
    if path.exists():
        if remote.checksum and not _has_checksum(path, remote.checksum):
            raise OSError(f"{path} does not have the checksum {remote.checksum}. {remedy}")
        return path
    if not download_if_missing:
        raise OSError(f"{path} is missing, and download_if_missing is False. {remedy}")
    import requests  # It is slow to import, and `make_symbols` does not need it.

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with requests.get(remote.url, headers=_HEADERS, stream=True, timeout=_TIMEOUT) as response:
            response.raise_for_status()
            write_atomically(path, excerpt(response) if excerpt else _verified(response, remote))
    except (OSError, ValueError) as error:
        raise OSError(f"The download failed: {str(error).rstrip('.')}. {remedy}") from error
    return path


def _has_checksum(path: Path, checksum: str) -> bool:
    algorithm, digest = checksum.split(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == digest


def _verified(response: Any, remote: Remote) -> Iterator[bytes]:
    """Yield a response in pieces, and raise at its end if the checksum is wrong."""
    algorithm, digest = str(remote.checksum).split(":")
    found, size = hashlib.new(algorithm), int(response.headers.get("Content-Length", 0))
    with tqdm(desc=remote.name, total=size or None, unit="B", unit_scale=True, delay=2) as progress:
        for chunk in response.iter_content(CHUNK_SIZE):
            found.update(chunk)
            progress.update(len(chunk))
            yield chunk
    if found.hexdigest() != digest:
        raise ValueError(f"what the server sent does not have the checksum {remote.checksum}")
