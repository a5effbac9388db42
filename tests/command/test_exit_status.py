"""A run with a fault never exits with 0, however its launches were started."""

import json
import os
import signal
import subprocess

import pytest

ORPHAN = 'mkfifo done; ( (env -i "$0"; echo > done) & ) ; read line < done'


@pytest.mark.parametrize(
    "script",
    [
        'exec env -i "$0"',
        'env -i sh -c "$0; true"',
        'env -u CUBEVEC_GATHER "$0"; true',
        'CUBEVEC_GATHER= CUBEVEC_OPTIONS="--threads 1" "$0"; true',
        ORPHAN,
    ],
)
def test_a_child_with_its_own_environment_is_gathered(run, race, tmp_path, script):
    options = "--chip", "a3", "--json", "all.json", "--html", "page.html"
    done = run("run", *options, "--", "sh", "-c", script, race)
    (launch,) = json.loads((tmp_path / "all.json").read_text())["launches"]
    assert (done.returncode, launch["chip"], len(launch["findings"])) == (1, "a3", 1)
    assert "can overtake" in (tmp_path / "page.html").read_text()


def test_a_childs_own_json_is_written_too(run, race, tmp_path):
    script = 'CUBEVEC_OPTIONS="--json own.json" "$0"'
    assert run("run", "--json", "all.json", "--", "sh", "-c", script, race).returncode == 1
    assert (tmp_path / "own.json").read_text() == (tmp_path / "all.json").read_text()


def test_an_inner_run_with_its_own_environment_adds_to_the_outer_files(
    run, cubevec, race, tmp_path
):
    script = '"$1" fixed; env -i "$0" run -- "$1"; true'
    done = run("run", "--json", "j", "--trace", "t", "--", "sh", "-c", script, cubevec, race)
    assert done.returncode == 1 and len(json.loads((tmp_path / "j").read_text())["launches"]) == 2
    events = json.loads((tmp_path / "t").read_text())["traceEvents"]
    assert sum(event["name"] == "process_name" for event in events) == 2 * 4


@pytest.mark.parametrize(
    "script",
    [
        "(trap '' XFSZ; ulimit -f 0; \"$0\")",
        '"$0" fixed; (trap \'\' XFSZ; ulimit -f 0; "$0"); "$0" fixed',
        # Given a TMPDIR, TSan writes a file there before main, and the limit would end it then.
        '(ulimit -c 0; ulimit -f 0; TMPDIR=absent "$0")',
        '"$0"; rm -r "$CUBEVEC_GATHER"',
    ],
)
def test_a_launch_that_cannot_be_recorded_leaves_no_verdict(run, race, script):
    done = run("run", "--", "bash", "-c", f"{script}; true", race)
    assert done.returncode == 2 and "there is no verdict" in done.stderr


def test_a_process_that_cannot_reach_the_run_fails_by_itself(run, root, tmp_path):
    source = (root / "examples/a2/race.c").read_text().replace("int main(", "int own(")
    (tmp_path / "k.c").write_text(source + "int main(int n, char **v) { own(n, v); }")
    assert run("cc", "k.c", "-o", "k").returncode == 0
    done = run("run", "--", "env", "CUBEVEC_GATHER=absent", "./k")
    assert done.returncode == 2 and "cannot tell `cubevec run`" in done.stderr


def test_a_childs_result_that_cannot_be_written_is_status_2(run, race):
    script = 'CUBEVEC_OPTIONS="--json no/folder" "$0" fixed; true'
    assert run("run", "--", "sh", "-c", script, race).returncode == 2


def test_a_process_that_is_left_running_is_mentioned(cubevec, race):
    command = [cubevec, "run", "--", "sh", "-c", 'exec 3<&0; cat <&3 2>&- & "$0" fixed', race]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"left a process running" in process.stderr.read() and process.wait() == 0


def test_checks_that_the_variable_turns_off_are_mentioned(run, race):
    assert "turns checks off" in run("run", "--", race, CUBEVEC_OPTIONS="--check none").stderr
    assert run("run", "--check", "none", "--", race).stderr == ""


def test_a_run_with_no_launch_says_so(run, race):
    done = run("run", "--", "true")
    assert done.returncode == 0 and "no kernel was launched" in done.stderr
    assert run("run", "--", race, "fixed").stderr == ""


ENDLESS = r"""#include <cubevec/kernel.h>
#include <stdio.h>
static void spin(const void *args) {
    puts("running"), fflush(stdout);
    for (;;) cv_barrier(CV_PIPE_ALL);
}
int main(void) { cv_launch_run(cv_launch_new("spin"), spin, NULL, CV_VECTOR, 1); }
"""


def test_a_launch_that_a_harness_kills_is_no_pass(run, race, tmp_path):
    (tmp_path / "spin.c").write_text(ENDLESS)
    assert run("cc", "spin.c", "-o", "spin").returncode == 0
    script = '"$0" fixed; mkfifo said; ./spin > said & read line < said; kill -KILL $!; wait; true'
    done = run("run", "--", "sh", "-c", script, race)
    assert done.returncode == 2 and "1 launch began and did not end" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_after_a_finding_gives_its_own_status(cubevec, race, run, tmp_path, number):
    (tmp_path / "spin.c").write_text(ENDLESS)
    assert run("cc", "spin.c", "-o", "spin").returncode == 0
    command = [cubevec, "run", "--", "sh", "-c", '"$0" >&2; exec ./spin', race]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"running\n"
        os.killpg(process.pid, number)
        assert process.wait(60) == 128 + number
