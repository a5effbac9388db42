"""The pytest plugin fails each test that lost an error finding, and no other."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

SUITE = """
import contextlib, threading, unittest
from concurrent.futures import ThreadPoolExecutor
import pytest
from cubevec import KernelError, launch
from easyasc.a2 import *

@kernel(mode="vec")
def k(at: Var):
    row = Tensor(DT.float, [1, 64], Position.UB)
    row <<= split_workspace(DT.float, [1, 64])[at, :]

def bad(**options): return launch(k, 1, cores=1, **options)
def swallow():
    with contextlib.suppress(Exception): bad()

def test_pass_clean(): launch(k, 0, cores=1)
def test_fail_plain(): bad()
def test_fail_keep_going(): bad(keep_going=True)
def test_pass_keep_going_and_read(): assert bad(keep_going=True).findings
def test_fail_suppressed(): swallow()
def test_fail_broad_except():
    try: bad()
    except Exception: pass
def test_fail_broad_except_beside_raises():
    with pytest.raises(KernelError): bad()
    try: bad()
    except Exception: pass
def test_fail_swallowed_inside_raises():
    with pytest.raises(KeyError):
        swallow()
        raise KeyError
def test_pass_except_and_read():
    try: bad()
    except KernelError as error: assert error.findings
def test_fail_thread():
    thread = threading.Thread(target=bad)
    thread.start()
    thread.join()
def test_fail_future():
    with ThreadPoolExecutor() as pool: pool.submit(bad)
def test_pass_future_in_raises():
    with ThreadPoolExecutor() as pool, pytest.raises(KernelError): pool.submit(bad).result()
def test_pass_raises():
    with pytest.raises(KernelError, match="outside"): bad()
def test_pass_raises_as_a_function(): pytest.raises(KernelError, bad)
@pytest.mark.parametrize("expectation", [pytest.raises(KernelError)])
def test_pass_raises_as_a_parameter(expectation):
    with expectation: bad()
class TestUnit(unittest.TestCase):
    def test_pass_assert_raises(self):
        with self.assertRaises(KernelError): bad()
    def test_fail_in_unittest(self): swallow()
@pytest.fixture
def before(): swallow()
@pytest.fixture
def after():
    yield
    swallow()
def test_fail_setup(before): pass
def test_fail_teardown(after): pass
def test_pass_after_all_that(): launch(k, 0, cores=1)
"""


def check_verdicts(command, tmp_path, environment):
    (tmp_path / "test_suite.py").write_text(SUITE)
    result = subprocess.run(
        [*command, "--junitxml=out.xml", "--tb=short", "test_suite.py"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1, result.stdout + result.stderr
    cases = list(ElementTree.parse(tmp_path / "out.xml").iter("testcase"))
    assert len(cases) == SUITE.count("def test_")
    for case in cases:
        said = "".join(case.itertext())
        if "test_fail" in case.get("name"):
            assert "error[out-of-bounds]" in said, case.get("name")
        else:
            assert not list(case), said


@pytest.mark.parametrize("words", [[], ["-p", "xdist.plugin", "-n", "2"]], ids=["alone", "xdist"])
def test_the_verdicts(words, tmp_path):
    command = [sys.executable, "-m", "pytest", "-p", "cubevec._pytest_plugin", *words]
    check_verdicts(command, tmp_path, os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
