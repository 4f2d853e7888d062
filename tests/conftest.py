import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def build():
    """The build folder, with bin/ and lib/."""
    return Path(os.environ.get("ABREAST_BUILD", Path(__file__).parents[1] / "build")).resolve()
