import os
import subprocess

import pytest


@pytest.fixture
def run(cubevec, tmp_path):
    def call(*words, **environment):
        return subprocess.run(
            [cubevec, *words],
            cwd=tmp_path,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )

    return call


@pytest.fixture(scope="session")
def race(root, cubevec, tmp_path_factory):
    """The race example, built once."""
    program = tmp_path_factory.mktemp("built") / "race"
    subprocess.run([cubevec, "cc", root / "examples/a2/race.c", "-o", program], check=True)
    return program
