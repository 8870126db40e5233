import pytest
from sklearn.datasets import load_digits


@pytest.fixture(scope="package")
def digits():
    """Training images and labels, then those to test on."""
    bunch = load_digits()
    return bunch.images[:400], bunch.target[:400], bunch.images[400:550], bunch.target[400:550]
