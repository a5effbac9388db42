"""No output replaces an input, or an earlier result before there is a new one."""

import json
import os
import subprocess

import pytest

MAIN = "int main() { return 0; }\n"
FILES = {
    "k.asc": '#include "table.inc"\n' + MAIN,
    "k.c": '#include "table.inc"\n' + MAIN,
    "other.cpp": "int other;\n",
    "table.inc": "extern int table;\n",
    "words": "k.asc\n",
    "broken.asc": "oops\n",
    "unlinked.asc": "void absent(); int main() { absent(); }\n",
    "unlinked.c": "void absent(void); int main(void) { absent(); }\n",
    "earlier": "an earlier result\n",
    "shapes.json": '{"m": 64}\n',
}
OPTIONS = ["--json", "--trace", "--html"]


def held(folder):
    files = [path for path in folder.iterdir() if path.is_file()]
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def before(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link").symlink_to("k.asc")
    os.link(tmp_path / "shapes.json", tmp_path / "twin")
    return held(tmp_path)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("k.asc -o k.asc", "k.asc, which is an input"),
        ("-c k.asc -o ./k.asc", "which is an input"),
        ("-E k.asc -olink", "link, which is an input"),
        ("-S k.asc --output=k.asc", "which is an input"),
        ("other.cpp k.asc -o other.cpp", "which is an input"),
        ("-c k.asc -MD -MF k.asc", "which is an input"),
        ("-c k.c -MD -MFk.c", "which is an input"),
        ("@words -o words", "which is an input"),
        ("-include earlier k.asc -o earlier", "which is an input"),
        ("k.asc -o other.cpp", "which looks like source"),
        ("-o k.asc k.c", "which looks like source"),
        ("-c k.asc -Wp,-MD,k.asc", "which is an input"),
        ("k.c -Wl,-o,k.c", "which is an input"),
        ("-E k.asc -o table.inc", "table.inc, which is an input"),
        ("-E k.c -o table.inc", "table.inc, which is an input"),
        ("k.c -o table.inc", "table.inc, which is an input"),
        ("broken.asc -o earlier", "oops"),
        ("-S broken.asc -o earlier", "oops"),
        ("unlinked.asc -o earlier", "absent"),
        ("unlinked.c -o earlier", "absent"),
    ],
)
def test_a_build_that_is_refused_or_fails_changes_no_file(run, tmp_path, before, words, cause):
    done = run("cc", *words.split())
    assert done.returncode == 2 and cause in done.stderr, done.stderr
    assert held(tmp_path) == before


@pytest.mark.parametrize("words", ["cc k.c -o table.inc", "run --json table.inc k.c"])
def test_a_text_that_cannot_be_watched_is_not_replaced(
    run, tmp_path, tmp_path_factory, before, words
):
    library = tmp_path_factory.mktemp("no_watches") / "library.so"
    source = "#include <errno.h>\nint inotify_init1(int flags) { errno = EMFILE; return -1; }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True
    )
    done = run(*words.split(), LD_PRELOAD=str(library), ASAN_OPTIONS="verify_asan_link_order=0")
    assert done.returncode == 2 and "cannot be watched" in done.stderr, done.stderr
    assert held(tmp_path) == before


def test_a_build_that_fails_halfway_keeps_what_it_has_made(run, tmp_path, before):
    (tmp_path / "k.o").write_text("stale")
    assert run("cc", "-c", "k.asc", "broken.asc").returncode == 2
    assert (tmp_path / "k.o").read_bytes().startswith(b"\x7fELF")


def test_a_build_that_is_killed_leaves_the_earlier_product(run, tmp_path, before):
    done = run("cc", "k.c", "-o", "earlier", CC="sh -c 'kill -KILL $PPID'")
    assert done.returncode == -9 and held(tmp_path) == before


def test_a_build_replaces_its_earlier_product(run, tmp_path, before):
    assert run("cc", "k.c", "-o", "earlier").returncode == 0
    assert subprocess.run(tmp_path / "earlier").returncode == 0
    assert held(tmp_path).keys() == before.keys()


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("argument", ["shapes.json", "./twin", "--shapes=shapes.json"])
def test_an_argument_is_not_replaced(run, race, tmp_path, before, option, argument):
    done = run("run", option, "shapes.json", "--", race, argument)
    assert (done.returncode, done.stdout) == (2, "")
    assert "shapes.json, which is an argument of the program" in done.stderr
    variables = os.environ | {"CUBEVEC_OPTIONS": f"{option} shapes.json"}
    alone = subprocess.run([race, argument], cwd=tmp_path, env=variables, capture_output=True)
    assert alone.returncode and b"is not an earlier report" in alone.stderr
    assert held(tmp_path) == before


@pytest.mark.parametrize("option", OPTIONS)
def test_a_file_that_the_program_uses_unannounced_is_not_replaced(
    run, race, tmp_path, before, option
):
    done = run("run", option, "shapes.json", "--", "sh", "-c", '"$0" fixed; cat shapes.*', race)
    assert done.returncode == 2 and "which the program has used" in done.stderr
    assert done.stdout.endswith(FILES["shapes.json"]) and held(tmp_path) == before
    done = run("run", option, "made", "--", "sh", "-c", 'echo own > made; "$0" fixed', race)
    assert done.returncode == 2 and (tmp_path / "made").read_text() == "own\n"


def test_standard_input_is_not_replaced(cubevec, race, tmp_path, before):
    with open(tmp_path / "shapes.json") as file:
        command = [cubevec, "run", "--json", "shapes.json", "--", race]
        done = subprocess.run(command, cwd=tmp_path, stdin=file, capture_output=True)
    assert done.returncode == 2 and b"standard input" in done.stderr
    assert held(tmp_path) == before


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("words", ["broken.asc", "-- true", "-- false", "-- ./absent"])
def test_an_earlier_result_outlasts_a_run_with_no_launch(run, tmp_path, before, option, words):
    done = run("run", option, "earlier", *words.split())
    assert "earlier is left as it was" in done.stderr
    assert held(tmp_path) == before


@pytest.mark.parametrize("option", OPTIONS)
def test_a_new_result_replaces_an_earlier_one_when_the_run_ends(
    run, race, tmp_path, before, option
):
    assert run("run", option, "earlier", "--", race, "fixed").returncode == 0
    first = (tmp_path / "earlier").read_text()
    done = run("run", option, "earlier", "--", "sh", "-c", '"$0" >&2; cat earlier', race)
    assert (done.returncode, done.stdout) == (1, first) and "twice" in first
    assert (tmp_path / "earlier").read_text() != first


def test_a_full_disk_leaves_the_earlier_result(run, race, tmp_path):
    run("run", "--json", "earlier", "--", race, "fixed")
    before = (tmp_path / "earlier").read_text()
    variables = os.environ | {"CUBEVEC_OPTIONS": "--json earlier --profile"}
    command = ["bash", "-c", "trap '' XFSZ; ulimit -f 1; $0 fixed", race]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True)
    assert done.returncode and b"cannot write earlier" in done.stderr
    assert (tmp_path / "earlier").read_text() == before


def test_outputs_may_share_a_device(run, race):
    done = run("run", "--trace", "/dev/null", "--html", "/dev/null", "--", race, "fixed")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("way", ["> log", "| cat > log"])
def test_a_result_on_standard_output_follows_what_was_printed(cubevec, race, tmp_path, way):
    script = f'"$0" run --json /dev/stdout -- "$1" fixed {way}'
    subprocess.run(["sh", "-c", script, cubevec, race], cwd=tmp_path, check=True)
    printed, _, document = (tmp_path / "log").read_text().partition("\n")
    assert printed.startswith("twice:") and len(json.loads(document)["launches"]) == 1
