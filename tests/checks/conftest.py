"""Builds and runs the examples, changed or as they are."""

import json
import os
import subprocess
from dataclasses import dataclass

import pytest


@dataclass
class Run:
    status: int
    output: str
    findings: list[dict]


class Example:
    def __init__(self, cubevec, source, folder, substitutions):
        self.text = source.read_text()
        for old, new in substitutions:
            assert self.text.count(old) == 1, f"{source.name} should have one {old!r}"
            self.text = self.text.replace(old, new)
        copy = folder / source.name
        copy.write_text(self.text)
        self.program = copy.with_suffix("")
        subprocess.run([cubevec, "cc", "-O1", copy, "-o", self.program, "-lm"], check=True)

    def run(self, *args, options=""):
        report = self.program.with_suffix(".json")
        report.unlink(missing_ok=True)
        done = subprocess.run(
            [self.program, *map(str, args)],
            env={**os.environ, "CUBEVEC_OPTIONS": f"--json {report} {options}"},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
        (launch,) = json.loads(report.read_text())["launches"]
        return Run(done.returncode, done.stdout, launch["findings"])

    def lines(self, finding):
        """The source lines that a finding names, joined."""
        lines = self.text.splitlines()
        return "\n".join(lines[site["line"] - 1] for site in finding["sites"])


@pytest.fixture(scope="session")
def example(root, cubevec, tmp_path_factory):
    """Compiles a copy of an a2 example, after making each (old, new) substitution in it."""

    def compile_copy(name, *substitutions):
        folder = tmp_path_factory.mktemp("example")
        return Example(cubevec, root / "examples/a2" / name, folder, substitutions)

    return compile_copy
