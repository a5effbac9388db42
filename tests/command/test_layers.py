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
