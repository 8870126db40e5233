import pytest

from skstroke.io import read_ink
from tests.io.helpers import write


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Save one file and read it."""
    folder = tmp_path_factory.mktemp("files")
    return lambda name, content, reader=read_ink: reader(write(folder, {name: content}) / name)
