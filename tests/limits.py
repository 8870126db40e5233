"""Real failures to write."""

from contextlib import contextmanager

import pytest


@contextmanager
def full_disk(room):
    """Make every write fail that would take a file past `room` bytes."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
