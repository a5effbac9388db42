"""Compiles the generated source, with each line tied to the TileLang statement it came from."""

import atexit
import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tilelang import env

from .. import _engine
from . import _device
from ._origins import Origins, Place

_DIRECTIVE = re.compile(r'\s*#line (\d+) "(.*)"')
_FUNCTION = re.compile(r'(__simt_vf__|__simd_vf__|extern "C" ).*\{')
_CALL = re.compile(
    r"\s+(?!for |if |\}|#).*(asc_|ascend_|_vf_|sync\(|simd_inst::|tl::|::v|debug_print|_assert).*;"
)


def without_directives(source: str) -> str:
    return "\n".join(line for line in source.split("\n") if not _DIRECTIVE.fullmatch(line))


def _quoted(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'


def _marked(source: str, path: Path, origins: Origins) -> str:
    """A statement notes its place, so that a call inside TileLang's templates is put there."""
    lines: list[str] = []
    place: Place | None = None
    number, inside = 0, False
    for line in source.split("\n"):
        if directive := _DIRECTIVE.fullmatch(line):
            place = directive[2].replace('\\"', '"').replace("\\\\", "\\"), int(directive[1])
            continue
        number += 1
        own = origins.of(line, place) if inside else None
        if inside or _FUNCTION.fullmatch(line):
            file, at = (f"{own[0]}\x1f{path}:{number}", own[1]) if own else (str(path), number)
            lines.append(f"#line {at} {_quoted(file)}")
        lines.append(f"CUBEVEC_STATEMENT; {line}" if inside and _CALL.fullmatch(line) else line)
        if inside and line == "}":
            lines.append(f"#line {number + 1} {_quoted(str(path))}")
            place = None
        inside = bool(_FUNCTION.fullmatch(line)) or (inside and line != "}")
    return f"#line 1 {_quoted(str(path))}\n" + "\n".join(lines)


@functools.cache
def _cache_folder(setting: str | None) -> Path:
    named = subprocess.run([_engine.command(), "cc", "--print-cache"], capture_output=True).stdout
    if named and os.access(named[:-1], os.W_OK):
        return Path(os.fsdecode(named[:-1])).resolve()
    folder = tempfile.mkdtemp(prefix="cubevec-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _save(source: str, name: str) -> Path:
    """Findings quote it, so it is kept where the cache's limit applies."""
    folder = _cache_folder(os.environ.get("CUBEVEC_CACHE"))
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(source.encode()).hexdigest()[:32]
    path = folder / f"program-{digest}-{re.sub(r'[^A-Za-z0-9_]', '_', name)[:60]}.asc"
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=folder, delete=False) as file:
        file.write(source)
    os.replace(file.name, path)
    return path


def _preprocessor_flags(flags: list[str]) -> Iterator[str]:
    """The others are for the vendor's compiler."""
    words = iter(flags)
    for word in words:
        if word[:2] in ("-D", "-U", "-I"):
            value = word[2:] or next(words, "")
            yield word[:2] + (os.path.abspath(value) if word[1] == "I" else value)


def build(
    source: str, func: Any, flags: list[str], kernel_names: Iterable[str]
) -> dict[str, "_engine.Entry"]:
    path = _save(without_directives(source), str(func.attrs["global_symbol"]))
    own = Path(__file__).parent / "include"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.asc").write_text(_marked(source, path, Origins(func)), "utf-8")
        command = [_engine.command(), "cc", f"--chip={_device.CHIP}", "--cce-auto-sync=off"]
        command += [
            "--aclrtlaunch",
            "--cached",
            "-std=c++20",
            "-O2",
            "-w",
            "-fwrapv",
            "-fPIC",
            "-shared",
        ]
        command += [
            "-DCUBEVEC_STATEMENTS",
            f"-isystem{own}",
            f"-isystem{env.TILELANG_TEMPLATE_PATH}",
        ]
        command += _preprocessor_flags(flags)
        done = subprocess.run(
            [*command, "kernel.asc", "-o", "kernel.so"], cwd=folder, capture_output=True
        )
        if done.returncode:
            errors = done.stderr.decode(errors="replace").replace("\x1f", " as ")
            raise RuntimeError(f"cubevec cannot compile {path}:\n{errors}")
        library = os.fsencode(os.path.join(folder, "kernel.so"))
        return {name: _engine.load(library, name) for name in kernel_names}
