"""Every example runs from a pip install, in another folder. They run in `make test-installed`."""

import json
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES = sorted(
    str(path.relative_to(EXAMPLES))
    for path in EXAMPLES.glob("*/*")
    if path.suffix in (".py", ".c", ".asc")
)
WITH_A_RACE = ("a2/race.c", "tilelang/missing_flag.py")
WITH_A_FAILING_CASE = "sweep/matmul_tiles.py"
TUNED = {"x86_64": "avx2", "aarch64": "neon"}[platform.machine()]


@pytest.fixture
def run(cubevec, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "my kernels")

    def run(*words):
        command = [cubevec, "run", "--json", "report.json", *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        done.launches = json.loads((tmp_path / "report.json").read_text())["launches"]
        found = [finding for launch in done.launches for finding in launch["findings"]]
        done.errors = [finding["code"] for finding in found if finding["severity"] == "error"]
        return done

    return run


@pytest.mark.parametrize("name", NAMES)
def test_an_example_checks_its_own_result(run, name):
    done = run("--simd", TUNED, f"my kernels/{name}", *["fixed"] * (name in WITH_A_RACE))
    expected = (1, ["capacity"]) if name == WITH_A_FAILING_CASE else (0, [])
    assert (done.returncode, done.errors) == expected, done.stdout + done.stderr
    assert done.launches and not any(launch.get("unchecked") for launch in done.launches)


@pytest.mark.parametrize("name", WITH_A_RACE)
def test_a_race_is_found(run, name):
    done = run(f"my kernels/{name}")
    assert done.returncode == 1 and set(done.errors) == {"race"}, done.stderr


def test_all_languages_share_one_engine(run, cubevec, tmp_path):
    for source, library in (("ascendc/add.asc", "ascendc.so"), ("a2/add.c", "c.so")):
        command = [cubevec, "cc", "-shared", "-fPIC", EXAMPLES / source, "-o", library]
        subprocess.run(command, cwd=tmp_path, check=True)
    (tmp_path / "all.py").write_text(r"""
import ctypes, runpy, subprocess, sys
del sys.argv[1:]
runpy.run_path("my kernels/tilelang/padded_copy.py", run_name="__main__")
runpy.run_path("my kernels/a2/softmax.py", run_name="__main__")
assert ctypes.CDLL("./ascendc.so").main() == ctypes.CDLL("./c.so").main() == 0
mapped = {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}
words = b"a kernel cannot run a launch"  # which every copy of the engine holds
ours = [path for path in mapped if "cubevec" in path or path.endswith(("ascendc.so", "/c.so"))]
engines = [p for p in ours if not p.endswith("(deleted)") and words in open(p, "rb").read()]
assert len(engines) == 1, engines
""")
    done = run("all.py")
    assert (done.returncode, done.errors) == (0, []), done.stderr
