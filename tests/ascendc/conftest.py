"""Builds Ascend C programs with `cubevec cc`, and runs them with `cubevec run`."""

import itertools
import json
import os
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Done:
    status: int
    stdout: bytes
    stderr: str
    launches: list

    @property
    def findings(self):
        return [finding for launch in self.launches for finding in launch["findings"]]

    @property
    def codes(self):
        return [finding["code"] for finding in self.findings]


@dataclass
class Program:
    cubevec: Path
    path: Path

    def run(self, *args, input=b"", options=()):
        report = self.path.with_suffix(f".{threading.get_ident()}.json")
        report.unlink(missing_ok=True)  # a run with nothing to report writes none
        command = [
            self.cubevec,
            "run",
            "--json",
            report,
            *options,
            "--",
            self.path,
            *map(str, args),
        ]
        done = subprocess.run(command, input=input, capture_output=True, timeout=300)
        launches = json.loads(report.read_text())["launches"] if report.exists() else []
        return Done(done.returncode, done.stdout, done.stderr.decode(errors="replace"), launches)


class Compiler:
    def __init__(self, cubevec, folder):
        self.cubevec, self.folder, self.numbers = cubevec, folder, itertools.count()

    def cc(self, source, chip, flags, compiler):
        path = self.folder / f"program{next(self.numbers)}.asc"
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        done = subprocess.run(
            [self.cubevec, "cc", f"--chip={chip}", path, *flags, "-o", path.with_suffix("")],
            capture_output=True,
            env=os.environ | {"CXX": compiler, "LC_ALL": "C"},
            timeout=600,
        )
        return done.returncode, done.stderr.decode(errors="replace"), path.with_suffix("")

    def build(self, source, chip="a2", flags=(), compiler="g++"):
        status, errors, path = self.cc(source, chip, flags, compiler)
        assert status == 0, errors
        return Program(self.cubevec, path)

    def refuses(self, source, chip="a2", compiler="g++"):
        """What the compiler says of a source that it must refuse."""
        status, errors, _ = self.cc(source, chip, ["-fsyntax-only"], compiler)
        assert status == 2, errors
        return errors


@pytest.fixture(scope="module", autouse=True)
def nothing_preloaded():
    """ASan's runtime is preloaded for Python alone. It slows compilers by half, and hangs gdb."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LD_PRELOAD", raising=False)
        yield


@pytest.fixture(autouse=True)
def pointers_are_checked(request, sanitizers):
    if sanitizers and request.node.get_closest_marker("by_pointer"):
        pytest.skip("an engine with a sanitizer does not check pointers")


@pytest.fixture(scope="session")
def ascendc(cubevec, tmp_path_factory):
    return Compiler(cubevec, tmp_path_factory.mktemp("ascendc"))


@pytest.fixture(params=["g++", "clang++"], scope="session")
def compiler(request, sanitizers):
    if sanitizers and request.param == "clang++":
        pytest.skip("the engine has the other compiler's sanitizers")
    return request.param
