"""These tests run once for each device list, which ABREAST_DEVICES names."""

import os
import subprocess
import sys
import textwrap

import abreast as ab
import pytest
from hypothesis import HealthCheck, settings

SKIPPED = 77

settings.register_profile(
    "abreast",
    max_examples=60 * int(os.environ.get("ABREAST_TEST_EFFORT", "1")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("abreast")


def pytest_sessionstart():
    if "cuda" in os.environ.get("ABREAST_DEVICES", "") and len(ab.devices()) == 1:
        pytest.exit("there is no GPU", SKIPPED)


@pytest.fixture(autouse=True)
def no_unseen_errors():
    yield
    ab.wait()


@pytest.fixture
def python():
    """Runs a program in a new interpreter, and returns what it printed."""

    def run(program, **environment):
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(program)],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run
