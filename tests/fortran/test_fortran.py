"""Runs the programs in Fortran, once for each device list."""

import os
import subprocess

import pytest


@pytest.fixture
def run(build, devices):
    def run(program, *arguments):
        command = [build / "bin" / program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=280)

    return run


def test_the_module(run):
    result = run("fortran_tests", "gpu" if "cuda" in os.environ.get("ABREAST_DEVICES", "") else "")
    assert (result.returncode, result.stdout, result.stderr) == (0, "passed\n", "")


def test_a_full_team_gets_no_helpers(run, monkeypatch):
    monkeypatch.setenv("ABREAST_DEVICES", "cpu:threads=1")
    result = run("fortran_tests", "team")
    assert (result.returncode, result.stdout, result.stderr) == (0, "passed\n", "")


def test_an_error_without_stat_ends_the_program(run):
    result = run("fortran_tests", "unhandled")
    assert result.returncode == 1
    assert result.stderr.startswith("abreast: an array has no value")


def test_the_growth_model_finds_its_exact_policy(run):
    result = run("example_growth")
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.split()[-1]) < 1e-5


def test_both_solvers_in_four_dimensions(run):
    result = run("example_growth_4d", "4")
    assert result.returncode == 0, result.stderr
    one_by_one, all_at_once = result.stdout.split("All states at once")
    assert "single_points" in one_by_one
    assert "single_points" not in all_at_once
