"""pip installs the checkout into a fresh environment, which works from anywhere."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLEAN = {k: v for k, v in os.environ.items() if not k.startswith(("ABREAST_", "PYTHON"))}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Runs a program of that environment, in its folder."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.check_call([sys.executable, "-m", "venv", folder])

    def run(program, *arguments):
        return subprocess.check_output(
            [folder / "bin" / program, *arguments], cwd=folder, env=CLEAN, text=True
        )

    # Beside the main build and with its nanobind, so that a compiler cache knows the files.
    with tempfile.TemporaryDirectory(prefix="build-", dir=ROOT) as build:
        options = ["--no-deps", "--no-build-isolation", "--check-build-dependencies"]
        command = [sys.executable, "-m", "pip", "wheel", *options, f"-Cbuild-dir={build}", ROOT]
        subprocess.check_call(command, cwd=folder, env=CLEAN)
    run("pip", "install", *folder.glob("abreast-*.whl"))
    return run


def test_the_command(environment):
    assert environment("abreast", "eval", "sum(arange(5))") == "10\n"


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/kernels.md",
        "docs/montecarlo.md",
        "docs/particles.md",
        "docs/loops.md",
        "docs/report.md",
        "docs/interpolation.md",
    ],
)
def test_the_examples_print_what_their_comments_say(environment, page):
    program = "".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S))
    expected = re.findall(r"^ *print\(.*\) +# (.*)$", program, re.M)
    assert expected
    assert environment("python", "-c", program).splitlines() == expected


def test_stubs_ship_with_it(environment):
    files = environment("pip", "show", "--files", "abreast").split()
    assert {"abreast/py.typed", "abreast/__init__.pyi", "abreast/fft.pyi"} <= set(files)
