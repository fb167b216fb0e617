import gc
import os
from pathlib import Path

import pytest

from cfmeta.threads import ONE_THREAD

os.environ.update(ONE_THREAD)  # As in the workers, and before NumPy loads.
gc.set_threshold(50_000)  # As the command line does.

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_collection_finish():
    gc.freeze()  # Or else each full collection, as numba compiles, walks through every library.


@pytest.fixture(scope="session")
def shared():
    """The folder of corpus and reference files beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED
