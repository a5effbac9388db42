"""A kernel that stays inside the C library is reported, and never abandoned there."""

import json
import os
import subprocess

import pytest

STUCK = r"""#include <cubevec/kernel.h>
#include <stdio.h>
#include <unistd.h>
static volatile bool is_reading;
static void block(const void *faults) {
    if (faults && !cv_block()) {
        while (!is_reading) usleep(1000);
        cv_set_flag(CV_PIPE_V, CV_PIPE_MTE3, 99); /* error */
        return;
    }
    cv_barrier(CV_PIPE_ALL); /* last */
    is_reading = true;
    getchar(); /* holds the lock of stdin */
    for (volatile bool again = true; again;) continue;
}
int main(int count, char **words) {
    cv_launch *launch = cv_launch_new("stuck");
    printf("begun ");
    int status = cv_launch_run(launch, block, words[1], CV_VECTOR, count);
    printf("%d %c", status == CV_KERNEL_ERROR, getchar());
    cv_launch_free(launch);
}
"""

IN_ASCEND_C = """#include "kernel_operator.h"
#include <unistd.h>
__global__ __vector__ void reader() { for (char byte; read(0, &byte, 1);) continue; }
int main() { reader<<<2, nullptr, nullptr>>>(); }
"""


def line_of(mark):
    return STUCK[: STUCK.index(f"/* {mark} */")].count("\n") + 1


@pytest.fixture(scope="module", autouse=True)
def prompt_signals(sanitizers):
    if "thread" in sanitizers:
        pytest.skip("TSan holds a signal back, and delivers it elsewhere")


@pytest.fixture(scope="module")
def stuck(cubevec, tmp_path_factory):
    source = tmp_path_factory.mktemp("stuck") / "stuck.c"
    source.write_text(STUCK)
    subprocess.run([cubevec, "cc", source, "-o", source.with_suffix("")], check=True)
    return source.with_suffix("")


@pytest.fixture
def silence():
    """Input that has nothing to read, and no end."""
    reading, writing = os.pipe()
    yield reading
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize(
    ("options", "argument", "expected"),
    [
        (["--limit", "1"], "", [("limit", "last")]),
        (["--threads", "2"], "faults", [("flag-misuse", "error"), ("limit", "last")]),
    ],
    ids=["at the limit", "above a block with an error"],
)
def test_the_run_reports_it_and_ends_only_that_process(
    cubevec, stuck, silence, tmp_path, options, argument, expected
):
    script = f'"$0" {argument}; echo $?'
    done = subprocess.run(
        [cubevec, "run", *options, "--json", tmp_path / "j", "--", "sh", "-c", script, stuck],
        stdin=silence,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (1, "begun 137\n")
    assert "cannot be stopped: it stays inside the C library" in done.stderr
    assert "cubevec: ending process" in done.stderr
    (launch,) = json.loads((tmp_path / "j").read_text())["launches"]
    found = [(finding["code"], finding["sites"][0]["line"]) for finding in launch["findings"]]
    assert found == [(code, line_of(mark)) for code, mark in expected]


def test_with_no_run_the_launch_waits_and_the_program_goes_on_with_its_locks_free(stuck):
    with subprocess.Popen(
        [stuck],
        env={**os.environ, "CUBEVEC_OPTIONS": "--limit 1 --print"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert "limit of 1 second, but vector 0 cannot be stopped" in process.stderr.readline()
        assert process.poll() is None
        output, errors = process.communicate("ab", timeout=120)
    assert (process.returncode, output) == (0, "begun 1 b")
    assert "the launch was stopped after 1 second" in errors


def test_a_launch_in_ascend_c_prints_the_finding(cubevec, silence, tmp_path):
    (tmp_path / "k.asc").write_text(IN_ASCEND_C)
    command = [cubevec, "run", "--limit", "1", tmp_path / "k.asc"]
    done = subprocess.run(command, stdin=silence, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "stays inside the C library" in done.stderr
