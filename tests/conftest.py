"""What every suite shares: the build under test, and seeded property tests."""

import os
import sys
import sysconfig
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# "installed" is the package that pip has put in this Python's environment.
IS_INSTALLED = os.environ.get("CUBEVEC_BUILD") == "installed"
if IS_INSTALLED:
    BUILD = Path(sysconfig.get_path("platlib"), "cubevec/_prefix")
    COMMAND = Path(sysconfig.get_path("scripts"), "cubevec")
    for variable in ("CUBEVEC_PYTHON", "PYTHONPATH"):
        os.environ.pop(variable, None)
else:
    BUILD = Path(os.environ.get("CUBEVEC_BUILD", ROOT / "build")).resolve()
    COMMAND = BUILD / "bin/cubevec"
    # Tests, and the processes that they start, use the Python package of that build.
    for package in BUILD.glob("lib*/**/cubevec/python"):
        sys.path.insert(0, str(package))
        os.environ["PYTHONPATH"] = str(package)
    os.environ["CUBEVEC_PYTHON"] = sys.executable
for variable in ("CUBEVEC_OPTIONS", "CUBEVEC_GATHER"):
    os.environ.pop(variable, None)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps compiled programs out of the home folder."""
    os.environ["CUBEVEC_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def cubevec():
    """The path of the command."""
    return COMMAND


@pytest.fixture(scope="session")
def with_plugin():
    """The variables that make pytest load cubevec's plugin, as it does by itself after pip."""
    return {} if IS_INSTALLED else {"PYTEST_PLUGINS": "cubevec._pytest_plugin"}


@pytest.fixture(scope="session")
def sanitizers(build):
    """Those that the build was made with, such as {"address", "undefined"}."""
    for line in [] if IS_INSTALLED else (build / "CMakeCache.txt").read_text().splitlines():
        if line.startswith("CUBEVEC_SANITIZE:"):
            return set(filter(None, line.partition("=")[2].split(",")))
    return set()
