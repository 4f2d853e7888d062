import json
import os
import subprocess

import numpy as np
import pytest


class Command:
    """The abreast command, run in a folder of its own."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def start(self, *arguments, env=None, **options):
        inherited = {k: v for k, v in os.environ.items() if k != "ABREAST_DEVICES"}
        return subprocess.Popen(
            [self.program, *arguments],
            cwd=self.folder,
            env=inherited | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            **options,
        )

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output, errors = process.communicate(timeout=300)
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(arguments, status, output, errors)

    def error(self, *arguments, **options):
        return self.run(*arguments, status=1, **options).stderr

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
        return [f"{name}={name}.npy" for name in arrays]

    def eval(self, formula, devices="cpu", env=None, **arrays):
        self.run("eval", formula, *self.save(**arrays), "-o", "out.npy", "-d", devices, env=env)
        return np.load(self.folder / "out.npy")


@pytest.fixture
def abreast(build, tmp_path):
    return Command(build / "bin" / "abreast", tmp_path)


@pytest.fixture(scope="session")
def has_gpu(build):
    listing = subprocess.check_output([build / "bin" / "abreast", "devices", "--json"])
    return len(json.loads(listing)) > 1


@pytest.fixture
def gpu(has_gpu):
    if not has_gpu:
        pytest.skip("needs a GPU")
