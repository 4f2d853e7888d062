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


def pkg_config_flags(prefix, which, name="abreast"):
    (package,) = prefix.rglob("abreast.pc")
    env = os.environ | {"PKG_CONFIG_PATH": str(package.parent)}
    return output_of("pkg-config", *which, name, env=env).split()


def test_the_command(prefix):
    assert output_of(prefix / "bin" / "abreast", "eval", "sum(arange(5))") == "10\n"


def test_find_package(prefix, example):
    folder = example.parent
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\n"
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
        "-std=c++23",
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


def test_the_c_example(prefix, tmp_path):
    flags = pkg_config_flags(prefix, ["--cflags", "--libs"])
    source = README.parent / "examples" / "spectrum.c"
    strict = ["-std=c23", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    output_of("cc", *strict, source, *flags, "-o", tmp_path / "spectrum")
    assert output_of(tmp_path / "spectrum") == "The mean power is 7949, and 7949 pixels are open.\n"


@pytest.fixture
def fortran_example(tmp_path):
    page = (README.parent / "docs" / "fortran.md").read_text()
    source = tmp_path / "example.f90"
    source.write_text(re.search(r"```fortran\n(.*?)```", page, re.S)[1])
    return source


@pytest.mark.parametrize("route", ["pkg-config", "cmake", "source"])
def test_the_fortran_module(prefix, fortran_example, route):
    folder = fortran_example.parent
    if route == "cmake":
        (folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 4.4)\n"
            "project(example Fortran)\n"
            "find_package(abreast 0.1 REQUIRED)\n"
            "add_executable(example example.f90)\n"
            "target_link_libraries(example abreast::fortran)\n"
        )
        output_of("cmake", ".", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
        output_of("cmake", "--build", folder)
    elif route == "pkg-config":
        flags = pkg_config_flags(prefix, ["--cflags", "--libs"], "abreast-fortran")
        output_of("gfortran", fortran_example, *flags, "-o", "example", cwd=folder)
    else:
        parts = [
            "_c",
            "_holders",
            "_arrays",
            "_operations",
            "_interpolation",
            "_searching",
            "_random",
            "_models",
            "_montecarlo",
            "_forces",
            "_states",
            "_motion",
            "_pieces",
            "_domains",
            "_distributed",
            "_runtime",
            "",
        ]
        sources = [prefix / "share" / "abreast" / "fortran" / f"abreast{p}.f90" for p in parts]
        flags = pkg_config_flags(prefix, ["--libs"])
        output_of("gfortran", *sources, fortran_example, *flags, "-o", "example", cwd=folder)
    assert output_of(folder / "example").split() == re.findall(
        r"! prints (\S+)", fortran_example.read_text()
    )


def test_the_c_header_compiles_as_c99(prefix):
    header = prefix / "include" / "abreast" / "abreast.h"
    flags = pkg_config_flags(prefix, ["--cflags"])
    source = f'#include "{header}"\n'
    command = ["cc", "-std=c99", "-pedantic-errors", "-fsyntax-only", "-xc", "-", *flags]
    assert output_of(*command, input=source) == ""


def test_the_octave_package(build, tmp_path):
    output_of("cmake", "--build", build, "--target", "octave_package")

    def octave(program):
        home = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
        return output_of("octave-cli", "--quiet", "--eval", program, cwd=tmp_path, env=home)

    octave(f"pkg install -local {build}/abreast-octave.tar.gz")
    printed = octave("""
        pkg load abreast; abreast.gpu_names; help abreast.array
        disp(sum(gpuArray(1:4))); disp(fileread('/proc/self/maps'))""")
    assert "abreast.array(X)" in printed
    assert "\n10\n" in printed
    assert str(build) not in printed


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
