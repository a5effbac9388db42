"""One driver process for all instruction tests."""

import subprocess

import numpy as np
import pytest
from isa_harness import Engine


@pytest.fixture(scope="session")
def engine(build):
    running = Engine(build / "bin" / "isa_driver")
    yield running
    if running.process:
        running.close()


@pytest.fixture(autouse=True, scope="module")
def quiet_arithmetic():
    """The reference overflows and makes NaNs on purpose."""
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(scope="module")
def field_kinds(engine):
    lines = subprocess.check_output([engine.path, "fields"], text=True).splitlines()
    return {name: dict(x.split("=") for x in rest) for name, *rest in map(str.split, lines)}
