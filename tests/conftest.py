import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The first example of a property may wait for the compiler.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, which are not part of the repository."""
    if not os.environ.get("SKSTROKE_DATA"):
        pytest.skip("set SKSTROKE_DATA to the folder of public data sets")
    return Path(os.environ["SKSTROKE_DATA"]).resolve()
