import os
from pathlib import Path

import pytest

from cfmeta.threads import ONE_THREAD

os.environ.update(ONE_THREAD)  # As in the workers, and before NumPy loads.

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of corpus and reference files beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED
