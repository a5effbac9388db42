"""Long runs of scattered and scalar accesses, against threads, streams, polls and replays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from harness import BYTES, Kernels, lines_of, output

WORDS = BYTES // 4
kernels = Kernels(
    """
#include "simt_api/asc_simt.h"
constexpr uint32_t WORDS = 1 << 14, SIGNAL = WORDS - 16;
// A permutation of the words, with no even steps.
__aicore__ inline uint32_t shuffled(uint32_t i) { return i * (2 * i + 1) % WORDS; }
__simt_vf__ inline void permute(__gm__ uint32_t *y, uint32_t first, uint32_t count) {
    for (uint32_t i = first + threadIdx.x; i < first + count; i += 256)
        y[i * (2 * i + 1) % WORDS] = i + first; // threads
}
__global__ __vector__ void sprinkle(GM_ADDR y, uint32_t first) {
    for (uint32_t i = first; i < first + WORDS / 2; i++)
        gm<uint32_t>(y).SetValue(shuffled(i), i); // sprinkles
}
// The same half of the words as sprinkle's from 0, in another order for each turn.
__global__ __vector__ void reorder(GM_ADDR y, uint32_t turn, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        gm<uint32_t>(y).SetValue(shuffled((i + 1000 * turn) % count), turn); // reorders
}
__aicore__ inline void clean(GlobalTensor<int32_t> line) {
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(line);
}
// More small stores than are remembered.
__aicore__ inline void flood(GM_ADDR in) {
    for (uint32_t i = 0; i < 200000; i++) gm<int32_t>(in).SetValue(i % WORDS, 1);
}
__aicore__ inline void copy(GM_ADDR to, uint32_t word) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm<int32_t>(to)[word], ub<int32_t>(0, 8), 8);
    PipeBarrier<PIPE_ALL>();
}
static void *s, *t;
"""
)


def shuffled(i: Any) -> Any:
    return i * (2 * i + 1) % WORDS


for extra in (0, 1):
    kernels.add(
        f"threads{extra}",
        f"""uint32_t first = GetBlockIdx() * WORDS / 2, count = WORDS / 2 + {extra} * !first;
        asc_vf_call<permute>(dim3(256), (__gm__ uint32_t *)out, first, count);""",
        blocks=2,
    )

# The first half of the permutation is stored, so its last word races and the next does not.
LATER = {
    "host": "aclrtMemcpy(host, 4, out + {byte}, 4, ACL_MEMCPY_DEVICE_TO_HOST);",
    "stream": "sprinkle<<<1, nullptr, t>>>(out, {index});",
}
for way, later in LATER.items():
    for races in (False, True):
        index = WORDS // 2 - races
        kernels.add_host(
            f"{way}_{races}",
            f"""aclrtCreateStream(&s), aclrtCreateStream(&t);
            for (int i = 0; i < 3; i++) sprinkle<<<1, nullptr, s>>>(out, 0);
            {later.format(byte=4 * shuffled(index), index=index)}""",
        )

# Only the first of many launches stores the last word of the half.
HALF = WORDS // 2
TURNS = f"""aclrtCreateStream(&s), aclrtCreateStream(&t);
    for (int i = 0; i < 24; i++) reorder<<<1, nullptr, s>>>(out, i, {HALF} - !!i);"""
for way, later in LATER.items():
    for races in (False, True):
        index = HALF - races
        kernels.add_host(
            f"turns_{way}_{races}", TURNS + later.format(byte=4 * shuffled(index), index=index)
        )

# The other stream waits for all but the last `unordered` launches, which store the first half.
for unordered in (0, 1):
    kernels.add_host(
        f"waits_{unordered}",
        f"""aclrtEvent event;
        aclrtCreateStream(&s), aclrtCreateStream(&t), aclrtCreateEvent(&event);
        for (int i = 0; i < 24; i++) {{
            reorder<<<1, nullptr, s>>>(out, i, {HALF});
            if (i == 23 - {unordered}) aclrtRecordEvent(event, s);
            if (i == 5) sprinkle<<<1, nullptr, t>>>(out, {HALF}), aclrtSynchronizeStream(t);
        }}
        sprinkle<<<1, nullptr, s>>>(out, {HALF});
        aclrtStreamWaitEvent(t, event);
        reorder<<<1, nullptr, t>>>(out, 99, {HALF});""",
    )

for turn in (1, 2):
    kernels.add_host(
        f"again_{turn}",
        f"""aclrtCreateStream(&s), aclrtCreateStream(&t);
        reorder<<<1, nullptr, s>>>(out, 1, {HALF});
        reorder<<<1, nullptr, t>>>(out, {turn}, {HALF});""",
    )

SIGNALS = {
    "before_a_flood": "signal.SetValue(0, 1); clean(signal); flood(in);",
    "after_a_flood": "flood(in); signal.SetValue(0, 1); clean(signal);",
    "counted_on": "for (int i = 1; i < 200000; i++) signal.SetValue(0, i); clean(signal);",
}
for name, send in SIGNALS.items():
    kernels.add(
        name,
        f"""auto signal = gm<int32_t>(out)[SIGNAL];
        if (!GetBlockIdx()) {{ Duplicate(ub<int32_t>(0, 8), 7, 8); copy(out, 64); {send} return; }}
        do clean(signal); while (signal.GetValue(0) < 1);
        DataCopy(ub<int32_t>(0, 8), gm<int32_t>(out)[64], 8);
        copy(out, 0);""",
        blocks=2,
    )

# The flood goes several times round the board, from a line 64 below the signal's.
kernels.text += (
    """__global__ __vector__ void flooding(GM_ADDR out, GM_ADDR wide) {
    auto signal = gm<int32_t>(out)[SIGNAL];
    if (GetBlockIdx()) {
        do clean(signal); while (signal.GetValue(0) < 1);
        DataCopy(ub<int32_t>(0, 8), gm<int32_t>(out)[64], 8);
        return copy(out, 0);
    }
    Duplicate(ub<int32_t>(0, 8), 7, 8); copy(out, 64); signal.SetValue(0, 1); clean(signal);"""
    + "\n" * 64
    + "for (int i = 0; i < 1 << 19; i++) gm<int32_t>(wide).SetValue(i, i);\n}\n"
)
kernels.add_host(
    "wide_flood",
    """void *wide; aclrtMalloc(&wide, 4 << 19, ACL_MEM_MALLOC_HUGE_FIRST);
    flooding<<<2, nullptr, nullptr>>>(out, (uint8_t *)wide);""",
)

kernels.add(
    "in_place",
    """auto y = gm<int32_t>(out);
    for (uint32_t i = 0; i < WORDS; i++) y.SetValue(i, i ? y.GetValue(i) + 1 : 1);
    y.SetValue(0, (ub<int32_t>(0, 8).GetValue(0) | 1) & 1);""",
)
kernels.add(
    "stopped",
    """for (uint32_t i = 0; i < 100; i++) gm<int32_t>(out).SetValue(i, GetBlockIdx());
    if (GetBlockIdx()) ((__gm__ int32_t *)nullptr)[GetBlockIdx()] = 1;""",
    blocks=2,
)


@pytest.fixture(scope="module")
def run(ascendc: Any, sanitizers: Any) -> Callable[..., Any]:
    program = ascendc.build(kernels.source(), "a5")

    def run(name: str, *options: str) -> Any:
        if sanitizers and name.startswith(("threads", "stopped")):
            pytest.skip("pointers are not checked under a sanitizer")
        return program.run(name, options=options)

    return run


def line_with(mark: str) -> int:
    return kernels.source().split(f"// {mark}")[0].count("\n") + 1


def test_threads_of_two_blocks_may_interleave_their_stores(run: Callable[..., Any]) -> None:
    done = run("threads0")
    assert (done.status, done.findings) == (0, [])
    index = np.arange(WORDS)
    assert (output(done, np.uint32, WORDS)[shuffled(index)] == index + (index & WORDS // 2)).all()


def test_one_word_that_both_store_is_a_race(run: Callable[..., Any]) -> None:
    done = run("threads1", "--threads=1")
    assert (done.status, done.codes) == (1, ["race"])
    assert lines_of(done.findings[0]) == [line_with("threads")] * 2


@pytest.mark.parametrize("way", LATER)
def test_what_follows_a_scatter_races_only_on_its_words(run: Callable[..., Any], way: str) -> None:
    assert run(f"{way}_False").findings == []
    done = run(f"{way}_True")
    assert done.codes == ["race"]
    assert line_with("sprinkles") in lines_of(done.findings[0])
    byte = 4 * shuffled(WORDS // 2 - 1)
    assert f"bytes {byte}..{byte + 4}" in done.findings[0]["sites"][1]["detail"]


@pytest.mark.parametrize("way", LATER)
def test_later_scatters_replace_only_what_they_repeat(run: Callable[..., Any], way: str) -> None:
    assert run(f"turns_{way}_False").findings == []
    done = run(f"turns_{way}_True")
    assert done.codes == ["race"]
    assert line_with("reorders") in lines_of(done.findings[0])
    byte = 4 * shuffled(HALF - 1)
    assert f"bytes {byte}..{byte + 4}" in done.findings[0]["sites"][1]["detail"]


def test_an_event_orders_only_the_scatters_before_it(run: Callable[..., Any]) -> None:
    assert run("waits_0").findings == []
    done = run("waits_1")
    assert (done.status, done.codes) == (1, ["race"])
    assert lines_of(done.findings[0])[2:] == [line_with("reorders")] * 2


def test_two_streams_that_scatter_equal_values_get_a_warning(run: Callable[..., Any]) -> None:
    for name, severity in (("again_1", "warning"), ("again_2", "error")):
        assert [(f["code"], f["severity"]) for f in run(name).findings] == [("race", severity)]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", [*SIGNALS, "wide_flood"])
def test_many_stores_do_not_hide_a_signal(run: Callable[..., Any], name: str, threads: int) -> None:
    done = run(name, f"--threads={threads}")
    assert (done.status, done.findings) == (0, [])
    assert list(output(done, np.int32, 8)) == [7] * 8


def test_a_replay_starts_from_what_a_loop_found_in_place(run: Callable[..., Any]) -> None:
    done = run("in_place")
    assert (done.status, done.findings) == (0, [])
    assert (output(done, np.int32, WORDS) == 1).all()


def test_the_accesses_before_a_fault_are_checked(run: Callable[..., Any]) -> None:
    assert {"race", "out-of-bounds"} <= set(run("stopped", "--threads=1").codes)
