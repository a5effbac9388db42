"""Records a kernel's steps, and has the engine and the oracle judge streams of them."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from functools import cache

from oracle import ATOMIC, CROSS_SET, CROSS_WAIT, READ, WORK, WRITE, Step, conflicts, races
from programs import LAUNCHES, Launch

KINDS = {number: kind for kind, (number, _) in LAUNCHES.items()}
HOW = [READ, WRITE, ATOMIC, (ATOMIC, "max"), (ATOMIC, "min")]  # by the engine's kind of access
PROGRAMS = "tests/checks/mutation"


@cache
def covered(run_bytes, *strides):
    bits = (1 << run_bytes) - 1
    for count, pitch in zip(strides[::2], strides[1::2], strict=True):
        one = bits
        for i in range(1, count):
            bits |= one << i * pitch
    return bits


class Recording:
    """One launch. The arguments of its work go on with its first touch and how many it has."""

    def __init__(self, header, rows):
        is_a5, cores, blocks, self.policy = header
        self.launch = Launch("a5" if is_a5 else "a2", KINDS[cores], blocks)
        touches = defaultdict(dict)
        for tag, block, core, step, *touch in rows:
            if tag == "touch":
                touches[block, core, step][tuple(touch)] = None
        rows = [row[1:] for row in rows if row[0] == "step"]
        # The chip's wait has no mode, so it takes that of the sets.
        modes = {row[6]: row[4] for row in rows if row[2] == CROSS_SET and row[4] != 4}
        self.touches, self.steps = [], []
        self.sizes = defaultdict(int)  # of each memory, by its block and its address on the host
        for block, core, kind, line, *args in rows:
            if kind == WORK:
                own = touches[block, core, args[2]]
                args[2:] = tuple(map(self.access, own)), len(self.touches), len(own)
                self.touches += own
            elif kind == CROSS_WAIT and args[0] != 4:
                args[0] = modes.get(args[2], args[0])
            self.steps.append(Step((block, core), kind, line, tuple(args)))
        self.conflicts = conflicts(self.steps)

    def access(self, touch):
        kind, block, host = touch[:3]
        address, start, *shape = touch[9:]
        bits = covered(*shape) << address + start
        self.sizes[block, host] = max(self.sizes[block, host], bits.bit_length())
        return (block, host), HOW[kind], bits

    def tiles(self, step):
        """The tile (or -1) that work uses of each on-chip buffer, by that and whether it writes."""
        _, _, _, first, count = step.args
        return {
            (buffer - slot, bool(kind)): tile
            for kind, block, _, _, buffer, _, slot, _, tile, *_ in self.touches[
                first : first + count
            ]
            if block >= 0
        }

    def races(self, steps):
        """The oracle's racing pairs of lines, or None for a deadlock. The work must be the same."""
        pairs = races(self.launch.cores, steps, self.policy, self.launch.chip, self.conflicts)
        return pairs and {frozenset((steps[a].line, steps[b].line)) for a, b in pairs}

    def replay(self, build, streams):
        """The engine's findings for each stream."""
        places, size = {}, 0
        for memory, extent in self.sizes.items():
            places[memory], size = size, size + extent
        chip, kind, blocks = self.launch
        rows = [(LAUNCHES[kind][0], blocks, chip, self.policy, size, len(self.touches))]
        for how, block, host, *rest in self.touches:
            fixed, strides = rest[:9], rest[9:]
            place = places[block, host]
            rows.append((how, int(block < 0), place, *fixed, len(strides) // 2, *strides))
        text = [" ".join(map(str, row)) for row in rows]
        for steps in streams:
            text.append(str(len(steps)))
            text += [
                step_text(core, kind, line, args[:2] + args[3:] if kind == WORK else args)
                for core, kind, line, args in steps
            ]
        output = subprocess.check_output(
            build / PROGRAMS / "replay", input="\n".join(text), text=True, timeout=600
        )
        return [json.loads(part)["launches"][0]["findings"] for part in output.split("\0")[:-1]]


@cache
def step_text(core, kind, line, args):
    return " ".join(map(str, (*core, kind, line, *args, *[0] * (6 - len(args)))))


class Example:
    """A source, ready to run with the recorder."""

    def __init__(self, build, original, text, chip, arguments, folder):
        source = folder / original.name
        source.write_text(text)
        recorder = build / PROGRAMS / "librecorder.so"  # before the engine, so in its place
        self.report, self.log = folder / "report.json", folder / "recording"
        # The recorder is a second copy of the engine, on purpose.
        asan = f"{os.environ.get('ASAN_OPTIONS', '')} detect_odr_violation=0"
        self.variables = {"RECORDING": str(self.log), "ASAN_OPTIONS": asan}
        self.options = f"--json {self.report} --threads 1"
        if source.suffix == ".py":
            command = [sys.executable, source]
            self.variables["LD_PRELOAD"] = f"{os.environ.get('LD_PRELOAD', '')} {recorder}"
            self.options += " --cores 2"
        else:
            command = [source.with_suffix("")]
            flags = ["-I", original.parent, "-o", command[0], "-lm", "-w"]
            flags += ["--npu-arch=dav-3510"] * (chip == "a5")
            subprocess.run([build / "bin/cubevec", "cc", source, recorder, *flags], check=True)
        self.command = [*command, *arguments.split()]

    def run(self, options="", **variables):
        """Gives the process, and the findings of each launch."""
        self.report.unlink(missing_ok=True)
        self.log.write_text("")
        variables |= {"CUBEVEC_OPTIONS": f"{self.options} {options}", **self.variables}
        done = subprocess.run(
            self.command, env=os.environ | variables, capture_output=True, text=True, timeout=300
        )
        assert self.report.exists() and done.returncode >= 0, done.stderr
        assert "Sanitizer" not in done.stderr, done.stderr
        return done, [each["findings"] for each in json.loads(self.report.read_text())["launches"]]

    def outputs(self, options):
        """Gives the bytes of all launches' outputs, and all findings."""
        path = self.log.with_name("outputs")
        path.write_bytes(b"")
        _, findings = self.run(options, OUTPUTS=str(path))
        return path.read_bytes(), [finding for launch in findings for finding in launch]


class Run:
    """A source as it really runs: its findings, and the recording of each launch."""

    def __init__(self, *given):
        example = Example(*given)
        self.done, self.findings = example.run()
        self.rows = json.loads(f"[{','.join(example.log.read_text().splitlines())}]")

    def recordings(self):
        starts = [index for index, row in enumerate(self.rows) if row[0] == "launch"]
        return [
            Recording(self.rows[start][1:], self.rows[start + 1 : end])
            for start, end in zip(starts, [*starts[1:], None], strict=True)
        ]
