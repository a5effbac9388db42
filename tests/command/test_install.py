"""An installation, moved after it was made, serves the command, CMake, pkg-config and C++."""

import os
import re
import shutil
import subprocess

import pytest

RIGHT = "add: 0 of 8000 values wrong\n"


def output(*command, **keywords):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **keywords).stdout


@pytest.fixture(scope="module")
def prefix(build, sanitizers, tmp_path_factory):
    if sanitizers:
        pytest.skip("a sanitized library links only into sanitized programs")
    folder = tmp_path_factory.mktemp("install")
    output("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_command(prefix, root, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/cubevec")
    assert output(tmp_path / "link", "run", root / "examples/a2/add.c", cwd=tmp_path) == RIGHT


def test_the_toolkit(prefix, root, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(user ASC CXX)
        add_executable(add "{root}/examples/ascendc/add.asc")""")
    script = "cmake -B b >&2 && cmake --build b >&2 && b/add"
    text = output(prefix / "bin/cubevec", "run", "--", "sh", "-c", script, cwd=tmp_path)
    assert text == "add: 0 of 49152 sums are wrong\n"


def test_the_cmake_package(prefix, root, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(cubevec 0.1 REQUIRED)
        foreach(library cubevec cubevec_static)
          add_executable(with_${{library}} "{root}/examples/a2/add.c")
          target_link_libraries(with_${{library}} cubevec::${{library}})
        endforeach()""")
    output("cmake", "-S", tmp_path, "-B", tmp_path / "b", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path / "b")
    assert (
        output(tmp_path / "b/with_cubevec") == output(tmp_path / "b/with_cubevec_static") == RIGHT
    )


def test_a_command_under_run_finds_both_packages(prefix, tmp_path):
    lists = "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(cubevec REQUIRED)"
    (tmp_path / "CMakeLists.txt").write_text(lists)
    script = "cmake -B b >&2 && pkg-config --libs cubevec"
    assert "-lcubevec" in output(
        prefix / "bin/cubevec", "run", "--", "sh", "-c", script, cwd=tmp_path
    )


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="needs pkg-config")
def test_pkg_config_and_that_the_library_prints_nothing_unasked(prefix, root, tmp_path):
    (folder,) = prefix.glob("**/pkgconfig")
    environment = {**os.environ, "PKG_CONFIG_PATH": str(folder)}
    flags = output("pkg-config", "--cflags", "--libs", "cubevec", env=environment).split()
    output("cc", root / "examples/a2/race.c", *flags, "-o", tmp_path / "race")
    result = subprocess.run(tmp_path / "race", env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "")


def test_the_headers_are_cxx_too(prefix):
    source = """#include <cubevec/kernel.h>
        void k(cv_copy_fields f) {
            cv_barrier(CV_PIPE_ALL);
            cv_issue(CV_HERE, CV_OP_COPY, &f, sizeof f);
        }"""
    flags = ["-xc++", "-std=c++17", "-pedantic", "-Wall", "-Werror", "-fsyntax-only", "-"]
    assert output("c++", "-I", prefix / "include", *flags, input=source) == ""


@pytest.mark.parametrize(("library", "flag"), [("libcubevec.so", "-D"), ("libcubevec.a", "-g")])
def test_only_the_public_names_are_exported(prefix, root, library, flag):
    inner = ["api/session.h", "api/host_access.h", "device/watch.h"]
    paths = [*prefix.glob("include/cubevec/*.h"), *(root / "src" / name for name in inner)]
    headers = "".join(path.read_text() for path in paths)
    declared = set(re.findall(r"^CV_API [^(;]*?(\w+)[(;[]", headers, re.MULTILINE))
    (path,) = prefix.glob(f"**/{library}")
    symbols = output("nm", flag, "--defined-only", path)
    assert set(re.findall(r"^\w+ [^A] (\w+)", symbols, re.MULTILINE)) == declared


def test_a_program_of_another_version_is_refused(prefix, root, tmp_path):
    (library,) = prefix.glob("**/libcubevec.so*")
    flags = ["-I", prefix / "include", library, f"-Wl,-rpath,{library.parent}"]
    output("cc", root / "examples/a2/add.c", *flags, "-o", tmp_path / "add")
    version = output(prefix / "bin/cubevec", "--version").split()[1]
    other = re.sub(r"\d", "9", version)
    built = (tmp_path / "add").read_bytes()
    (tmp_path / "add").write_bytes(
        built.replace(f"CUBEVEC_{version}".encode(), f"CUBEVEC_{other}".encode())
    )
    done = subprocess.run(tmp_path / "add", capture_output=True, text=True)
    assert done.returncode and f"CUBEVEC_{other}' not found" in done.stderr
