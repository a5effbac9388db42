"""Every command that the README and the docs show runs, and every link leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / "bench/chips/README.md",
]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# These install or build cubevec itself: CI runs them, or the tests of packaging do.
INSTALLING = re.compile(r"pip install \S+$|make |cc .*pkg-config")
WITH_A_RACE = re.compile(r"race\.c$|missing_flag")


def blocks(language):
    """The tutorial's commands edit one file step by step, and have a test of their own."""
    for page in PAGES:
        for found, text in BLOCK.findall(page.read_text()):
            if found == language and page.name != "tutorial.md":
                yield page, text


def scripts():
    for page, text in blocks("sh"):
        lines = [line.partition(" #")[0].strip() for line in text.splitlines()]
        lines = [line for line in lines if line and not INSTALLING.match(line)]
        for chosen in [lines] if "gdb" in text else [[line] for line in lines]:
            marks = [pytest.mark.torch] * ("tilelang" in page.name + chosen[0])
            yield pytest.param(" && ".join(chosen), marks=marks, id=f"{page.stem}: {chosen[-1]}")


@pytest.fixture
def shell(cubevec, sanitizers, with_plugin, tmp_path):
    """Runs a command beside the examples, and the files that the docs take a user to have."""
    if sanitizers:
        pytest.skip("other tests run the same examples there")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    shutil.copy(ROOT / "examples/ascendc/add.asc", tmp_path / "kernel.asc")
    (tmp_path / "main.cpp").write_text("int unused;\n")
    (tmp_path / "run.sh").write_text("bisheng kernel.asc -o add && ./add\n")
    (tmp_path / "my_tests").mkdir()
    (tmp_path / "my_tests/test_card.py").write_text(
        "import torch, torch_npu\ndef test_card():\n    assert torch.npu.is_available()\n"
    )
    path = os.pathsep.join(
        [str(cubevec.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    return lambda command: subprocess.run(
        ["bash", "-c", command],
        cwd=tmp_path,
        env=os.environ | with_plugin | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )


@pytest.mark.parametrize("command", list(scripts()))
def test_a_command_runs(shell, command):
    done = shell(command)
    assert done.returncode == bool(WITH_A_RACE.search(command)), done.stdout


@pytest.mark.parametrize("text", [text for _, text in blocks("console")], ids=lambda t: t[:50])
def test_a_command_prints_what_is_shown(shell, text):
    command, *shown = text.splitlines()
    printed = shell(command.removeprefix("$ ")).stdout.splitlines()
    cut = [line if len(line) <= 104 else f"{line[:101]}..." for line in printed]
    assert cut[: len(shown)] == shown, "\n".join(cut)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    text = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_every_option_is_described(cubevec):
    options = re.findall(
        r"^ +(--[\w-]+)", subprocess.check_output([cubevec, "--help"], text=True), re.MULTILINE
    )
    rows = re.findall(r"^\| (`--.*?) \| ", (ROOT / "docs/command.md").read_text(), re.MULTILINE)
    assert set(options) == set(re.findall(r"--[\w-]+", " ".join(rows)))
