"""A table of faulty kernels, each with the findings that it must have and its correct twins.

One body is both: `twin` is 0 in the faulty run, which also sets `fault`, and counts the twins from
1. `x` and `y` are `in` and `out` as floats. A line that a finding names ends with `// @mark`, and
`{mark}` in the expected words stands for its number.
"""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from harness import BYTES, Kernels

MIXED, CUBE = "__mix__(1, 2)", "__cube__"
A2, A5 = ["a2"], ["a5"]

SHARED = """
#include <cstdlib>
#if __NPU_ARCH__ == 3510
#include "c_api/asc_simd.h"
#endif
#define Floats LocalTensor<float>
#define Halves LocalTensor<half>
constexpr TPosition UB = TPosition::VECCALC, L1 = TPosition::A1, L0A = TPosition::A2,
                    L0B = TPosition::B2, L0C = TPosition::CO1;
#define SET(event, id) SetFlag<HardEvent::event>(id)
#define WAIT(event, id) WaitFlag<HardEvent::event>(id)
#define ORDER(event) (SET(event, 5), WAIT(event, 5))
#define SIGNAL(pipe, id) CrossCoreSetFlag<2, PIPE_##pipe>(id)
#define AWAIT(id) CrossCoreWaitFlag<2>(id)
#define BURSTS(count, bytes, srcGap, dstGap) DataCopyExtParams(count, bytes, srcGap, dstGap, 0)
#define NO_PAD DataCopyPadExtParams<float>()
#define TO_NZ(rows, cols, pitch) Nd2NzParams(1, rows, cols, 0, cols, pitch, 1, 0)
#define WHOLE(fractals) LoadData2DParams(0, fractals, 1, 0, 0, false, 0)
#define SHAPE(m, n, k) MmadParams(m, n, k, 0, false, true)
#define ROWS(m, n, pitch) FixpipeParamsV220(n, m, pitch, n, false)
/* Operands `left` and `right` of 16 fractals each, ready for M. */
#define OPERANDS                                                                   \\
    Halves staged(L1, 1 << 18, 4096), left(L0A, 0, 4096), right(L0B, 0, 4096);     \\
    DataCopy(staged, gm<half>(in), 4096); ORDER(MTE2_MTE1);                        \\
    LoadData(left, staged, WHOLE(16)); LoadData(right, staged, WHOLE(16)); ORDER(MTE1_M);
/* A 16 x 16 `product`, ready for FIX. */
#define PRODUCT                                                                    \\
    OPERANDS Floats product(L0C, 0, 256);                                          \\
    Mmad(product, left, right, SHAPE(16, 16, 16)); ORDER(M_FIX);
"""

# Read as halves too, these are all finite.
INPUT = np.arange(BYTES // 4, dtype=np.float32) % 251 + 1


@dataclass
class Expected:
    severity: str
    code: str
    marks: list
    words: tuple


def error(code, marks, *words):
    """`marks` are all the lines of the finding, and of a deadlock the first is its root cause."""
    return Expected("error", code, marks.split(), words)


def warning(code, marks, *words):
    return Expected("warning", code, marks.split(), words)


def said(finding):
    sites = [f"{site['core']}, {site['pipe']} {site['detail']}" for site in finding["sites"]]
    return "\n".join([finding["message"], finding["note"], finding["hint"], *sites])


class Table:
    def __init__(self, declarations=""):
        self.kernels = {chip: Kernels(SHARED + declarations) for chip in A2 + A5}
        self.runs, self.programs = [], {}

    def add(
        self,
        name,
        body,
        *findings,
        cores="__vector__",
        blocks=1,
        twins=1,
        chips=A2 + A5,
        options="",
        harmless=(),
        tensor=None,
        by_pointer=False,
    ):
        """`harmless` has the chips, each with any options, on which the fault is none.

        `tensor` adds a parameter, as its name, its bytes and whether the host fills it.
        """
        runs = [(chip, options, twin) for chip in chips for twin in range(twins + 1)]
        runs = [(*run, () if run[2] else findings) for run in runs]
        runs += [(where[:2], where[3:], 0, ()) for where in harmless]
        for chip in sorted({run[0] for run in runs}):
            self.add_kernel(self.kernels[chip], name, body, cores, blocks, tensor)
        for chip, given, twin, expected in runs:
            label = f"{name}-{chip}-{f'twin{twin}' if twin else 'fault'}{given}"
            marks = [pytest.mark.by_pointer] * by_pointer
            run = name, chip, given, twin, expected
            self.runs.append(pytest.param(run, id=label, marks=marks))

    @staticmethod
    def add_kernel(kernels, name, body, cores, blocks, tensor):
        before = parameter = argument = after = ""
        if tensor:
            own, size, is_filled = tensor
            before = f"uint8_t *p; aclrtMalloc((void **)&p, {size}, ACL_MEM_MALLOC_HUGE_FIRST);"
            before += f"aclrtMemset(p, {size}, 0, {size});" * is_filled
            parameter, argument = f"GM_ADDR {own}, ", "p, "
            after = "aclrtSynchronizeDevice(); aclrtFree(p);"
        kernels.add_host(
            name,
            f"{before} {name}<<<{blocks}, nullptr, nullptr>>>(in, out, {argument}atoi(argv[2]));"
            + after,
            f"__global__ {cores} void {name}(GM_ADDR in, GM_ADDR out, {parameter}int twin) {{\n"
            f"const bool fault = !twin; auto x = gm<float>(in), y = gm<float>(out);\n{body}\n}}",
        )

    def marks(self, chip, name):
        source = self.kernels[chip].text
        start = source.index(f" void {name}(")
        own = source[start:].split("__global__")[0]
        lines = enumerate(own.splitlines(), source[:start].count("\n") + 1)
        return {mark: number for number, line in lines for mark in re.findall(r"@(\w+)", line)}

    def check(self, ascendc, run):
        name, chip, options, twin, expected = run
        if chip not in self.programs:
            self.programs[chip] = ascendc.build(self.kernels[chip].source(), chip)
        done = self.programs[chip].run(name, twin, input=INPUT.tobytes(), options=options.split())
        marks = self.marks(chip, name)
        shown = f"{marks}\n{done.stderr}"
        kernels = [each["kernel"] for each in done.launches if each["kernel"] != "aclrtMemcpy"]
        assert len(kernels) == 1, shown

        found = sorted(done.findings, key=lambda finding: finding["code"])
        expected = sorted(expected, key=lambda wanted: wanted.code)
        assert [(f["severity"], f["code"]) for f in found] == [
            (wanted.severity, wanted.code) for wanted in expected
        ], shown
        for finding, wanted in zip(found, expected, strict=True):
            lines = [s["line"] for s in finding["sites"] if s["detail"] != "copies it to the host"]
            marked = [marks[mark] for mark in wanted.marks]
            assert set(lines) == set(marked), shown
            assert wanted.code != "deadlock" or lines[0] == marked[0], shown
            for words in wanted.words:
                assert words.format(**marks) in said(finding), shown
        assert done.status == any(wanted.severity == "error" for wanted in expected), shown
