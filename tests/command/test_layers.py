"""A folder of the engine includes only from those before it in docs/architecture.md."""

import re


def test_includes_point_down(root):
    table = (root / "docs/architecture.md").read_text()
    layers = re.findall(r"^\| `src/(\w+)/`", table, re.MULTILINE)
    assert sorted(layers) == sorted(path.name for path in (root / "src").iterdir())
    for rank, layer in enumerate(layers):
        for path in (root / "src" / layer).rglob("*.[ch]"):
            used = set(re.findall(r'#include "(\w+)/', path.read_text()))
            assert used <= set(layers[: rank + 1]), path


def test_only_the_ir_joins_the_language_to_its_back_ends(root):
    folders = {"easyasc", "interpret", "emit"}
    for folder in folders:
        for path in (root / "src" / folder).glob("*.[ch]"):
            used = set(re.findall(r'#include "(\w+)/', path.read_text()))
            assert used & folders <= {folder}, path


def test_only_the_instructions_know_their_families_apart(root):
    """What differs between families is a part of Family, which a new one cannot leave out."""
    compared = re.compile(r"[=!]=\s*(&family_|isa_family\b)|&family_\w+\s*[=!]=|family\s*[=!]=\s*&")
    for path in (root / "src").rglob("*.[ch]"):
        if path.parent.name != "isa":
            assert not compared.search(path.read_text()), path
