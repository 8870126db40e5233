"""The one way in which this package writes a file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path


def write_atomically(
    path: str | os.PathLike[str], content: bytes | memoryview | Iterator[bytes]
) -> None:
    """Write beside `path` and rename, so that it is always the old file or all of the new.

    Permissions and symbolic links are kept. An iterator gives the content in pieces, and an error
    that it raises cancels the write.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write to {path}, which is not a regular file.")
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(content if isinstance(content, Iterator) else [content])
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None:  # It comes from the iterator, not from the system.
            raise
        # Name the user's file, and not the draft.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
