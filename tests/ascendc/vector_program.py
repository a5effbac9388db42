"""One program for many vector calls. Each block runs one on its own four tensors in UB."""

import ml_dtypes
import numpy as np

TENSOR_BYTES = 8192
TYPES = {
    "half": np.float16,
    "float": np.float32,
    "bfloat16_t": ml_dtypes.bfloat16,
    **{f"{u}int{n}_t": np.dtype(f"{u}int{n}").type for u in ("", "u") for n in (8, 16, 32, 64)},
}

PROGRAM = """
#include "kernel_operator.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
using namespace AscendC;
constexpr uint32_t BYTES = %(bytes)d, CASES = %(cases)d;
struct Tensors { LocalTensor<uint8_t> of[4]; };
#define TAKE(D, A, B, C) (void)out; auto d = t.of[0].ReinterpretCast<D>(); \\
    auto a = t.of[1].ReinterpretCast<A>(); auto b = t.of[2].ReinterpretCast<B>(); \\
    auto c = t.of[3].ReinterpretCast<C>(); (void)d, (void)a, (void)b, (void)c;
// Where that tensor comes from, and goes back to.
template <class T> GlobalTensor<T> home(GM_ADDR out, int tensor) {
    GlobalTensor<T> image;
    image.SetGlobalBuffer((T *)(out + tensor * BYTES));
    return image;
}
%(functions)s
static void (*const calls[])(const Tensors &, GM_ADDR) = {%(names)s};

__global__ __vector__ void run(GM_ADDR images, int first) {
    GM_ADDR out = images + GetBlockIdx() * 4 * BYTES;
    Tensors t;
    for (uint32_t i = 0; i < 4; i++) {
        t.of[i] = LocalTensor<uint8_t>(TPosition::VECCALC, i * BYTES, BYTES);
        DataCopy(t.of[i], home<uint8_t>(out, i), BYTES);
    }
    PipeBarrier<PIPE_ALL>();
    calls[first + GetBlockIdx()](t, out);
    SetMaskNorm();
    PipeBarrier<PIPE_ALL>();
    for (uint32_t i = 0; i < 4; i++) DataCopy(home<uint8_t>(out, i), t.of[i], BYTES);
}

// Runs every case on standard input, or with an argument that fault.
int main(int argc, char **argv) {
    uint32_t blocks = argc > 1 ? 1 : CASES;
    size_t bytes = blocks * 4 * BYTES;
    auto *images = static_cast<uint8_t *>(cv_device_alloc(bytes));
    if (argc == 1 && fread(images, bytes, 1, stdin) != 1) return 3;
    if (argc > 1) memset(images, 0, bytes);
    run<<<blocks, nullptr, nullptr>>>(images, argc > 1 ? CASES + atoi(argv[1]) : 0);
    if (argc == 1) fwrite(images, bytes, 1, stdout);
    cv_device_free(images);
}
"""


def four_types(listed):
    """Those of d, a, b and c. The last that is listed stands for the rest."""
    names = listed.split()
    return names + names[-1:] * (4 - len(names))


def source(cases, faults=()):
    """A case has `types` and `code`. A fault is code on floats."""
    bodies = [(", ".join(four_types(case.types)), case.code) for case in cases]
    bodies += [("float, float, float, float", code) for code in faults]
    numbers = {body: number for number, body in enumerate(dict.fromkeys(bodies))}
    return PROGRAM % {
        "bytes": TENSOR_BYTES,
        "cases": len(cases),
        "functions": "\n".join(
            f"static void f{number}(const Tensors &t, GM_ADDR out) {{ TAKE({types}) {code} }}"
            for (types, code), number in numbers.items()
        ),
        "names": ", ".join(f"f{numbers[body]}" for body in bodies),
    }


def run_cases(program, inputs):
    """Takes the four tensors of each case, and gives their bytes afterwards."""
    done = program.run(input=b"".join(x.tobytes() for tensors in inputs for x in tensors))
    assert (done.status, done.findings) == (0, []), done.stderr
    return np.frombuffer(done.stdout, np.uint8).reshape(len(inputs), 4, TENSOR_BYTES)
