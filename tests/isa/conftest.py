"""One driver process for all instruction tests."""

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
