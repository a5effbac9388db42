"""The cubevec command: options, exit statuses, JSON, and text that must stay text."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest

CODES = """race deadlock flag-misuse misaligned out-of-bounds capacity field-range no-such-path
    layout uninitialised queue-misuse scalar-cache leftover-state small-shape assertion
    invalid-argument limit unsupported""".split()  # noqa: SIM905


def line_of(path, words):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if words in line)


def test_version_help_and_chips(run):
    assert run("--version").stdout.split() == ["cubevec", "0.2.0"]
    assert "--keep-going" in run("--help").stdout
    assert run("run", "--help").stdout == run("--help").stdout
    rows = {row[0]: row[1:] for row in map(str.split, run("chips").stdout.splitlines())}
    assert rows["a2"][:5] == ["dav-2201", "20", "40", "192", "KB"]
    assert rows["Ascend910B1"][1] == "24"


@pytest.mark.parametrize("code", CODES)
def test_explain(run, code):
    result = run("explain", code)
    assert result.returncode == 0
    assert (
        result.stdout.startswith(code) and "Example:" in result.stdout and "Fix:" in result.stdout
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give a command"),
        (["walk"], "unknown command 'walk'"),
        (["explain", "rice"], "unknown code 'rice'"),
        (["cc"], "compiler's arguments"),
        (["cc", "k.asc"], "cannot read k.asc"),
        (["run"], "needs a file"),
        (["run", "--"], "needs a file"),
        (["run", "missing.c"], "cannot read missing.c"),
        (["run", "."], "is a folder"),
        (["run", "k.txt"], "put -- before it"),
        (["run", "--", "./missing"], "cannot run ./missing"),
        (["run", "--chip", "a9", "k.c"], "unknown chip 'a9'"),
        (["run", "--chip"], "needs a value"),
        (["run", "--threads", "-1", "k.c"], "1 to 1024"),
        (["run", "--threads", "99999999999999999999", "k.c"], "1 to 1024"),
        (["run", "--check", "race,", "k.c"], "unknown code ''"),
        (["run", "--limit", "0", "k.c"], "seconds from 1, or off"),
        (["run", "--show", "none", "k.c"], "1 to 1000"),
        (["run", "--color", "red", "k.c"], "always"),
        (["run", "--ignore", "race:k.c:x", "k.c"], "CODE[:FILE[:LINE]]"),
        (["run", "--fill", "ones", "k.c"], "zero or nan"),
        (["run", "--trace", "k.c", "other.c"], "would overwrite"),
        (["run", "--fast", "k.c"], "unknown option 'fast'"),
        (["run", "--json", "no/folder.json", "k.c"], "cannot write no/folder.json"),
        (["run", "--json", "k.c", "other.c"], "would overwrite"),
        (["run", "--json", "--werror", "k.c"], "needs a value"),
        (["run", "--json", "-", "k.c"], "a file name"),
        (["run", "k.c"], "undeclared_call"),
    ],
)
def test_usage_errors_name_their_cause(run, tmp_path, words, cause):
    source = "int main(void) { return undeclared_call(); }\n"
    (tmp_path / "k.c").write_text(source)
    (tmp_path / "k.txt").touch()
    result = run(*words)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert (tmp_path / "k.c").read_text() == source


def test_a_finding_as_text_and_json(run, root, tmp_path):
    source = root / "examples/a2/race.c"
    result = run("run", "--json", "out.json", "--chip", "A3", source)
    load, multiply = line_of(source, "cv_copy(cv_slot(tiles"), line_of(source, "cv_muls")
    assert result.returncode == 1
    assert result.stdout == "twice: 0 of 65536 values wrong\n"
    assert result.stderr.startswith("error[race]: a write to tiles slot 0 (UB)")
    assert f"race.c:{load} " in result.stderr and "|      cv_muls(" in result.stderr

    document = json.loads((tmp_path / "out.json").read_text())
    (launch,) = document["launches"]
    assert (document["schema"], launch["kernel"], launch["chip"], launch["blocks"]) == (
        1,
        "twice",
        "a3",
        4,
    )
    (finding,) = launch["findings"]
    # On each of four cores, every load but the first two of eight can overtake a read.
    assert (finding["code"], finding["severity"], finding["count"]) == ("race", "error", 24)
    assert "V-to-MTE2" in finding["hint"]
    assert [(s["file"], s["line"], s["core"], s["pipe"]) for s in finding["sites"]] == [
        (str(source), load, "vector 0", "MTE2"),
        (str(source), multiply, "vector 0", "V"),
    ]


def test_the_readme_shows_what_is_printed(cubevec, root):
    result = subprocess.run(
        [cubevec, "run", "examples/a2/race.c"], cwd=root, capture_output=True, text=True
    )
    assert result.stderr.split("\n\n")[0] in (root / "README.md").read_text()


def test_findings_of_all_children_are_gathered(run, race, tmp_path):
    script = '"$0" & "$0" fixed & "$0" & wait; exit 0'
    result = run("run", "--json", "all.json", "--", "sh", "-c", script, race)
    launches = json.loads((tmp_path / "all.json").read_text())["launches"]
    assert result.returncode == 1
    assert sorted(len(launch["findings"]) for launch in launches) == [0, 1, 1]


def test_a_run_inside_a_run_is_gathered_too(run, cubevec, race):
    assert run("run", "--", "sh", "-c", '"$0" run -- "$1"; exit 0', cubevec, race).returncode == 1


def test_the_status_is_otherwise_the_programs_own(run, tmp_path):
    (tmp_path / "k.c").write_text(
        "int main(int n, char **v) { return n == 3 && v[1][0] == '-' ? 7 : 0; }"
    )
    assert run("run", "--json", "none.json", "k.c", "--chip", "a9").returncode == 7
    assert json.loads((tmp_path / "none.json").read_text()) == {"schema": 1, "launches": []}
    killed = run("run", "--", "sh", "-c", "kill -KILL $$")
    assert killed.returncode == 128 + signal.SIGKILL and "signal" in killed.stderr


def test_something_unsupported_is_status_2(run, tmp_path):
    (tmp_path / "k.c").write_text("""#include <cubevec/kernel.h>
        static void k(const void *args) {
            cv_mmad(cv_alloc("c", CV_L0C, CV_INT32, 256), cv_alloc("a", CV_L0A, CV_INT4, 1024),
                    cv_alloc("b", CV_L0B, CV_INT4, 1024), 16, 16, 64);
        }
        int main(void) {
            cv_launch *launch = cv_launch_new("k");
            cv_launch_run(launch, k, NULL, CV_CUBE, 1);
            cv_launch_free(launch);
        }""")
    result = run("run", "k.c")
    assert result.returncode == 2 and "error[unsupported]" in result.stderr


def test_options_come_from_the_environment_and_the_command_wins(run, race):
    assert run("run", "--", race, CUBEVEC_OPTIONS="--check 'none'").returncode == 0
    assert run("run", "--check", "race", "--", race, CUBEVEC_OPTIONS="--check none").returncode == 1
    for bad in ("--chip 'a2", "stray", "--chip a9"):
        result = run("run", "--", race, CUBEVEC_OPTIONS=bad)
        assert result.returncode == 2 and "in CUBEVEC_OPTIONS" in result.stderr


def test_a_built_program_reports_by_itself(race, tmp_path):
    path = tmp_path / "own.json"
    path.write_text('{"schema": 1, "launches": [\n' + "left from before" * 1000)
    environment = {**os.environ, "CUBEVEC_OPTIONS": f"--json {path}"}
    result = subprocess.run([race], env=environment, capture_output=True, text=True)
    assert "error[race]" in result.stderr
    assert len(json.loads(path.read_text())["launches"]) == 1


def test_several_launches_share_one_json_file(build, tmp_path):
    path = tmp_path / "many.json"
    environment = {**os.environ, "CUBEVEC_OPTIONS": f"--json {path}"}
    subprocess.run([build / "bin" / "test_launch"], env=environment, check=True)
    assert len(json.loads(path.read_text())["launches"]) > 50


def test_names_stay_text(run, root, tmp_path):
    name = 'it\'s $(touch x) "é" `id`.c'
    source = (root / "examples/a2/race.c").read_text()
    odd = source.replace('"tiles"', r'"a\"b\\c\n\033[2J%s%n\xff"').replace(
        '"twice")', r'"<k>\t%d")'
    )
    (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + odd.replace("\n", "\r\n").encode())
    result = run("run", "--json", "o'ut put.json", name)
    (launch,) = json.loads((tmp_path / "o'ut put.json").read_text())["launches"]
    assert launch["kernel"] == "<k>\t%d"
    assert 'a"b\\c\n\033[2J%s%n\ufffd slot 0' in launch["findings"][0]["message"]
    assert launch["findings"][0]["sites"][0]["file"] == name
    assert "\033" not in result.stderr and not (tmp_path / "x").exists()
    assert run("run", "--ignore", f"race:{name}", name).returncode == 0


def test_termination_ends_the_child_and_leaves_no_files(cubevec, tmp_path):
    folder = tmp_path / "tmp"
    folder.mkdir()
    started = tmp_path / "started"
    command = [cubevec, "run", "--", "sh", "-c", 'touch "$0"; exec sleep 60', started]
    process = subprocess.Popen(command, env={**os.environ, "TMPDIR": str(folder)})
    while not started.exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.terminate()
    assert process.wait(30) == 128 + signal.SIGTERM
    assert not list(folder.iterdir())


def test_cc_compiles_and_links_in_steps(run, root, tmp_path):
    shutil.copy(root / "examples/a2/add.c", tmp_path)
    strict = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    assert run("cc", *strict, "-c", "add.c").returncode == 0
    assert run("cc", "add.o", "-o", "add").returncode == 0
    assert run("run", "--", "./add").stdout == "add: 0 of 8000 values wrong\n"


def test_a_bare_number_is_no_extent(run, tmp_path):
    source = "#include <cubevec/kernel.h>\nvoid k(cv_ref u) { cv_adds(u, u, 1, %s); }\n"
    for extent, status in (("cv_count(64)", 0), ("64", 2)):
        (tmp_path / "k.c").write_text(source % extent)
        assert run("cc", "-c", "k.c").returncode == status


def test_a_programs_own_json_file_is_written_under_run(run, root, tmp_path):
    source = (root / "examples/a2/add.c").read_text()
    setting = 'cv_launch_set(launch, "json", "own.json"); Args args'
    (tmp_path / "k.c").write_text(source.replace("Args args", setting))
    assert run("run", "--json", "all.json", "k.c").returncode == 0
    own, gathered = (json.loads((tmp_path / name).read_text()) for name in ("own.json", "all.json"))
    assert own == gathered and len(own["launches"]) == 1
