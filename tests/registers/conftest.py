"""One driver process for all register tests, which share the number formats of ../isa."""

import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).parent.parent / "isa"))


@pytest.fixture(scope="session")
def unit(build):
    from registers_harness import Unit

    running = Unit(build / "bin" / "register_driver")
    yield running
    running.close()


@pytest.fixture
def rng(request):
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture(autouse=True, scope="module")
def quiet_arithmetic():
    """The reference overflows and makes NaNs on purpose."""
    with np.errstate(all="ignore"):
        yield
