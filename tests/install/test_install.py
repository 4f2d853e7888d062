"""An install works from outside the checkout, after it has been moved."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

README = Path(__file__).parents[2] / "README.md"
EXPECTED = "4096\n"


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def example(tmp_path):
    """The README's program."""
    source = tmp_path / "example.cpp"
    source.write_text(re.search(r"```cpp\n(.*?)```", README.read_text(), re.S)[1])
    return source


def pkg_config_flags(prefix, which):
    (package,) = prefix.rglob("abreast.pc")
    env = os.environ | {"PKG_CONFIG_PATH": str(package.parent)}
    return output_of("pkg-config", *which, "abreast", env=env).split()


def test_the_command(prefix):
    assert output_of(prefix / "bin" / "abreast", "eval", "sum(arange(5))") == "10\n"


def test_find_package(prefix, example):
    folder = example.parent
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\n"
        "project(example CXX)\n"
        "find_package(abreast 0.1 REQUIRED)\n"
        "add_executable(example example.cpp)\n"
        "target_link_libraries(example abreast::abreast)\n"
    )
    output_of("cmake", "-S", folder, "-B", folder / "b", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", folder / "b")
    assert output_of(folder / "b" / "example") == EXPECTED


def test_pkg_config(prefix, example):
    program = example.with_suffix("")
    flags = pkg_config_flags(prefix, ["--cflags", "--libs"])
    output_of(
        "c++",
        "-std=c++20",
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Werror",
        example,
        *flags,
        "-o",
        program,
    )
    assert output_of(program) == EXPECTED


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs the CUDA toolkit")
def test_headers_compile_under_nvcc(prefix, example):
    flags = pkg_config_flags(prefix, ["--cflags"])
    compiled = example.with_suffix(".o")
    output_of(
        "nvcc",
        "-std=c++20",
        "-Werror=all-warnings",
        "-x",
        "cu",
        "-c",
        example,
        *flags,
        "-o",
        compiled,
    )
    assert compiled.stat().st_size > 0
