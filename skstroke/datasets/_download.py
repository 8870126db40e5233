"""Getting a file into the cache, whole and unharmed or not at all."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import is_zipfile

from sklearn.datasets import get_data_home

TIMEOUT = 60  # Seconds of silence from a server.

DataHome = str | os.PathLike[str] | None
Downloader = Callable[[str, str, Any], None]  # As pooch calls it: with an address and a path.


class Remote(NamedTuple):
    """A file on the server of a data set's makers."""

    name: str  # In the cache.
    url: str
    checksum: str | None = None


def cache_folder(data_home: DataHome) -> Path:
    return Path(get_data_home(data_home), "skstroke")


def fetch(
    remote: Remote,
    data_home: DataHome,
    download_if_missing: bool,
    downloader: Downloader | None = None,
    by_hand: str | None = None,
) -> Path:
    """Return the path of a file in the cache. `by_hand` is another name for a user's own copy."""
    import pooch  # It is slow to import, and `make_symbols` does not need it.

    path = cache_folder(data_home) / remote.name
    remedy = f"Download {remote.url} by hand and save it as {path.with_name(by_hand or path.name)}"
    if path.exists():  # pooch would overwrite a copy that differs.
        algorithm, _, digest = (remote.checksum or "").partition(":")
        if digest and pooch.file_hash(str(path), algorithm) != digest:
            raise OSError(f"{path} does not have the checksum {remote.checksum}. {remedy}")
        return path
    if not download_if_missing:
        raise OSError(f"{path} is missing, and download_if_missing is False. {remedy}")
    try:
        pooch.retrieve(
            remote.url, remote.checksum, path.name, path.parent, downloader=downloader or _download
        )
    except (OSError, ValueError) as error:
        raise OSError(f"The download failed: {str(error).rstrip('.')}. {remedy}") from error
    return path


def _download(url: str, path: str, cache: Any) -> None:
    import pooch

    with ExitStack() as responses:  # pooch leaves the connection open after an error.
        hooks = {"response": lambda response, **_: responses.enter_context(response)}
        pooch.HTTPDownloader(chunk_size=1 << 16, timeout=TIMEOUT, hooks=hooks)(url, path, cache)
    # Without a checksum, an error page or half an archive would stay in the cache for good.
    if url.endswith(".zip") and not is_zipfile(path):
        raise ValueError("the server did not send a whole zip archive")
