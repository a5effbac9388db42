"""Each way to install gives a command and a package that work from another folder."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from test_python_plugin import check_verdicts

pytestmark = pytest.mark.packaging

HIDDEN = ("PYTHONPATH", "CUBEVEC_PYTHON")


def output(*command, cwd=None, **variables):
    environment = {k: v for k, v in os.environ.items() if k not in HIDDEN} | variables
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def new_environment(folder, *requirements):
    output(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    output(sys.executable, "-m", "pip", "--python", python, "install", *requirements)
    return folder / "bin"


def check_examples(command, source, folder, **variables):
    for name in ("lookahead_attention.py", "add.c"):
        shutil.copy(source / "examples/a2" / name, folder)
    shutil.copy(source / "examples/ascendc/add.asc", folder)
    (folder / "x.py").write_text("from easyasc.a2 import *\nprint(OpExec.__module__)")

    def run(*words):
        return output(command, "run", *words, cwd=folder, **variables)

    assert "largest error" in run("lookahead_attention.py")
    assert run("add.c") == "add: 0 of 8000 values wrong\n"
    assert run("x.py").startswith("cubevec.")
    built = run("--", "sh", "-c", "bisheng add.asc -o add && msprof op ./add")
    assert built == "add: 0 of 49152 sums are wrong\n"


@pytest.fixture(scope="module")
def source(root, tmp_path_factory):
    """A repository of its own that holds the working tree, without what was built there."""
    copy = tmp_path_factory.mktemp("source") / "cubevec"
    shutil.copytree(root, copy, ignore=shutil.ignore_patterns("build", "dist", ".git", ".*_cache"))
    git = "git", "-C", copy, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        output(*git, *words)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Made from the source distribution, as pip does to install one."""
    folder = tmp_path_factory.mktemp("wheel")
    tools = new_environment(folder / "tools", "build")
    output(tools / "python", "-m", "build", "--sdist", "-o", folder, source, cwd=folder)
    (sdist,) = folder.glob("*.tar.gz")
    output(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, sdist)
    (path,) = folder.glob("*.whl")
    return path


def test_what_the_wheel_holds(wheel, source):
    assert "-cp310-abi3-" in wheel.name
    names = set(zipfile.ZipFile(wheel).namelist())
    headers = [path.relative_to(source) for path in source.glob("include/cubevec/*.h")]
    prefix = ["bin/cubevec", "lib/libcubevec.a", "lib/libcubevec.so", *headers]
    assert {f"cubevec/_prefix/{name}" for name in prefix} <= names
    assert [name for name in names if "libcubevec.so" in name] == [f"cubevec/_prefix/{prefix[2]}"]
    assert {"cubevec/py.typed", "cubevec/_engine.abi3.so", "cubevec/_engine.pyi"} <= names
    assert "cubevec/tilelang/include/tl_templates/ascend/debug.h" in names
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"cubevec"}


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip_install(way, request, source, tmp_path, monkeypatch):
    if way == "git":  # pip clones it and installs the folder; only the wheel need be optimised
        monkeypatch.setenv(
            "SKBUILD_CMAKE_DEFINE", "CMAKE_INSTALL_LIBDIR=lib;CMAKE_C_FLAGS_RELEASE=-O0"
        )
    what = f"git+{source.as_uri()}" if way == "git" else request.getfixturevalue(way)
    tools = new_environment(tmp_path / "environment", what)
    check_examples(tools / "cubevec", source, tmp_path)
    assert "largest error" in output(tools / "python", "lookahead_attention.py", cwd=tmp_path)
    without_extra = "try: import cubevec.tilelang\nexcept ImportError as error: print(error)"
    assert "pip install 'cubevec[tilelang]'" in output(tools / "python", "-c", without_extra)


def test_an_installed_cubevec_leaves_a_real_easyasc_alone(wheel, tmp_path):
    tools = new_environment(tmp_path / "environment", wheel, "pytest")
    (site,) = tools.parent.glob("lib/*/site-packages")
    (site / "easyasc").mkdir()
    (site / "easyasc/__init__.py").touch()
    (tmp_path / "test_which.py").write_text(
        "import cubevec, easyasc\nprint(f'<{easyasc.__name__}>')\ndef test(): pass"
    )
    python, pytest_ = [tools / "python", "test_which.py"], [tools / "pytest", "-s"]
    assert "<easyasc>" in output(*python, cwd=tmp_path)
    assert "<easyasc>" in output(*pytest_, cwd=tmp_path)
    assert "<cubevec>" in output(*pytest_, "--cubevec", cwd=tmp_path)
    assert "<cubevec>" in output(tools / "cubevec", "run", "--", *python, cwd=tmp_path)


@pytest.mark.parametrize(("pytest_", "pluggy"), [("6.2.5", "0.13.1"), ("7.4.4", "1.0.0")])
def test_the_plugin_under_an_old_pytest(wheel, tmp_path, pytest_, pluggy):
    tools = new_environment(tmp_path / "old", wheel, f"pytest=={pytest_}", f"pluggy=={pluggy}")
    (tmp_path / "test_unrelated.py").write_text("def test(): pass")
    assert "1 passed" in output(tools / "pytest", "test_unrelated.py", cwd=tmp_path)
    clean = {name: value for name, value in os.environ.items() if name not in HIDDEN}
    check_verdicts([tools / "pytest"], tmp_path, clean)


def test_make_install(source, tmp_path):
    prefix = tmp_path / "prefix"
    places = f"PREFIX={prefix}", f"BUILD={tmp_path}/b"
    output(
        "make",
        "-C",
        source,
        "install",
        *places,
        "CMAKE_FLAGS=-DCMAKE_BUILD_TYPE=Debug",
        MAKEFLAGS="",
    )
    shutil.rmtree(tmp_path / "b")
    check_examples(prefix / "bin/cubevec", source, tmp_path, CUBEVEC_PYTHON=sys.executable)
