"""TPipe, TQue, TBuf and TBufPool: what they order, where they put buffers, and their misuse."""

import numpy as np
import pytest
from harness import Kernels, lines_of, output

kernels = Kernels(
    """
using In = TQue<TPosition::VECIN, 1>;
using Out = TQue<TPosition::VECOUT, 1>;
// out = 2 * in, in five tiles of 64.
template <class A, class B> __aicore__ inline void twice(A &a, B &b, GM_ADDR in, GM_ADDR out) {
    for (int i = 0; i < 5 * 64; i += 64) {
        auto x = a.template AllocTensor<float>();
        DataCopy(x, gm<float>(in)[i], 64);
        a.EnQue(x);
        x = a.template DeQue<float>();
        auto y = b.template AllocTensor<float>();
        Add(y, x, x, 64);
        b.EnQue(y);
        a.FreeTensor(x);
        y = b.template DeQue<float>();
        DataCopy(gm<float>(out)[i], y, 64);
        b.FreeTensor(y);
    }
}
__aicore__ inline void record(GM_ADDR out, std::initializer_list<int64_t> values) {
    int i = 0;
    for (int64_t value : values) gm<int64_t>(out).SetValue(i++, value);
}
"""
)

DOUBLING = {
    "single": "TPipe p; In a; Out b; p.InitBuffer(a, 1, 256); p.InitBuffer(b, 1, 256);"
    "twice(a, b, in, out);",
    "double_buffered": "TPipe p; In a; Out b; p.InitBuffer(a, 2, 256); p.InitBuffer(b, 3, 256);"
    "twice(a, b, in, out);",
    "after_reset": "TPipe p; for (int i = 0; i < 70; i++) { In a; Out b;"
    "p.InitBuffer(a, 2, 32768); p.InitBuffer(b, 2, 32768); twice(a, b, in, out); p.Reset(); }",
    "second_pipe": "for (int i = 0; i < 2; i++) { TPipe p; In a; Out b;"
    "p.InitBuffer(a, 2, 32768); p.InitBuffer(b, 2, 32768); twice(a, b, in, out); }",
    "shared_pools": """
        TPipe p; TBufPool<TPosition::VECCALC> one, two; In a, c; Out b, d;
        p.InitBufPool(one, 150 * 1024); p.InitBufPool(two, 150 * 1024, one);
        for (int i = 0; i < 3; i++) {
            one.InitBuffer(a, 2, 32768); one.InitBuffer(b, 2, 32768);
            twice(a, b, out, out + 4096); one.Reset();
            two.InitBuffer(d, 1, 65536); two.InitBuffer(c, 1, 65536);
            twice(c, d, in, out); two.Reset();
        }""",
    "bound": """
        TPipe p; TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q; p.InitBuffer(q, 2, 256);
        for (int i = 0; i < 5 * 64; i += 64) {
            auto x = q.AllocTensor<float>();
            DataCopy(x, gm<float>(in)[i], 64);
            q.EnQue<TPosition::GM, TPosition::VECIN>(x);
            x = q.DeQue<TPosition::GM, TPosition::VECIN, float>();
            Muls(x, x, 2.0f, 64);
            q.EnQue<TPosition::VECOUT, TPosition::GM>(x);
            x = q.DeQue<TPosition::VECOUT, TPosition::GM, float>();
            DataCopy(gm<float>(out)[i], x, 64);
            q.FreeTensor(x);
        }""",
    "by_references": """
        TPipe p; cv_queue_fields way = {"q", CV_AT_VECIN, CV_AT_VECOUT, 2, 2, 640};
        cv_queue q = cv_new_queue_at(CV_HERE, &way); cv_ref x[2];
        auto tensor = [](cv_ref ref) { return LocalTensor<float>(ref, TPosition::VECIN); };
        for (int i : {0, 1}) {
            x[i] = cv_queue_alloc(q); DataCopy(tensor(x[i]), gm<float>(in)[160 * i], 160);
            cv_queue_push_between_at(CV_HERE, q, x[i], CV_AT_GM, CV_AT_VECIN);
        }
        for (int i : {1, 0}) {
            auto y = tensor(i ? cv_queue_pop_at(CV_HERE, q, &x[1]) : cv_queue_pop(q));
            Muls(y, y, 2.0f, 160); PipeBarrier<PIPE_ALL>(); cv_queue_push(q, x[i]);
            DataCopy(gm<float>(out)[160 * i], tensor(cv_queue_pop_at(CV_HERE, q, &x[i])), 160);
            cv_queue_free(q, x[i]);
        }""",
    "preloaded": """
        TPipe p; TQue<TPosition::VECIN, 2> a; Out b;
        p.InitBuffer(a, 2, 640); p.InitBuffer(b, 1, 640);
        for (int i : {0, 160}) {
            auto x = a.AllocTensor<float>(); DataCopy(x, gm<float>(in)[i], 160); a.EnQue(x);
        }
        for (int i : {0, 160}) {
            auto x = a.DeQue<float>(), y = b.AllocTensor<float>();
            Add(y, x, x, 160); b.EnQue(y); a.FreeTensor(x);
            y = b.DeQue<float>(); DataCopy(gm<float>(out)[i], y, 160); b.FreeTensor(y);
        }""",
    "static_buffers": """
        LocalMemAllocator<Hardware::UB> memory;
        auto x = memory.Alloc<float, 320>(), y = memory.Alloc<float>(320);
        DataCopy(x, gm<float>(in), 320);
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0); WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
        Add(y, x, x, 320);
        SetFlag<HardEvent::V_MTE3>(EVENT_ID0); WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
        DataCopy(gm<float>(out), y, 320);""",
    "plain_buffer": """
        TPipe p; TBuf<> buffer; p.InitBuffer(buffer, 2560);
        auto x = buffer.Get<float>(320), y = buffer.GetWithOffset<float>(320, 1280);
        DataCopy(x, gm<float>(in), 320);
        auto id = p.FetchEventID(HardEvent::MTE2_V);
        SetFlag<HardEvent::MTE2_V>(id); WaitFlag<HardEvent::MTE2_V>(id);
        Add(y, x, x, 320);
        PipeBarrier<PIPE_ALL>();
        DataCopy(gm<float>(out), y, 320);""",
}

ONE = "TPipe p; In a; p.InitBuffer(a, 1, 256);\n"
TWO = "TPipe p; In a; p.InitBuffer(a, 2, 256);\n"
X = "auto x = a.AllocTensor<float>();\n"

# name: (body, code, words)
POOLS = "TPipe p; TBufPool<TPosition::VECCALC> q[3]; TBuf<> t;"
FAULTS = {
    "no_buffers": ("TPipe p; In a; a.AllocTensor<float>(); // here", "queue-misuse", "no buffers"),
    "none_free": (ONE + X + "a.AllocTensor<float>(); // here", "queue-misuse", "none is free"),
    "empty": (ONE + "a.DeQue<float>(); // here", "queue-misuse", "a is empty"),
    "too_deep": (
        TWO + X + "a.EnQue(x);\na.EnQue(a.AllocTensor<float>()); // here",
        "queue-misuse",
        "its depth is 1",
    ),
    "freed_twice": (
        ONE + X + "a.FreeTensor(x);\na.FreeTensor(x); // here",
        "queue-misuse",
        "cannot be freed",
    ),
    "never_dequeued": (ONE + X + "a.EnQue(x); // here", "queue-misuse", "never dequeued"),
    "foreign": (ONE + "a.EnQue(ub<float>(4096, 8)); // here", "queue-misuse", "not a buffer of a"),
    "after_its_pipe": (ONE + "p.Reset();\na.AllocTensor<float>(); // here", "queue-misuse", "lost"),
    "two_pipes": ("TPipe p;\nTPipe q; // here", "queue-misuse", "one TPipe at a time"),
    "many_buffers": (
        "TPipe p; TBuf<> b[65]; for (auto &one : b) p.InitBuffer(one, 32); // here",
        "queue-misuse",
        "it can hold 64",
    ),
    "no_memory": (
        "TPipe p; TBufPool<TPosition::VECIN> pool; In a; pool.InitBuffer(a, 1, 32); // here",
        "queue-misuse",
        "pool has no memory",
    ),
    "over_ub": ("TPipe p; In a; p.InitBuffer(a, 2, 140000); // here", "capacity", "UB"),
    "over_pool": (
        "TPipe p; TBufPool<TPosition::VECIN> pool; In a; p.InitBufPool(pool, 512);\n"
        "pool.InitBuffer(a, 2, 288); // here",
        "capacity",
        "over its 512 bytes by 64",
    ),
    "over_its_buffer": (TWO + X + "DataCopy(x, gm<float>(in), 72); // here", "out-of-bounds", "a"),
    "stale_pool": (
        POOLS + "p.InitBufPool(q[0], 64); p.Reset(); p.InitBufPool(q[1], 64);\n"
        "q[0].InitBuffer(t, 64); // here",
        "queue-misuse",
        "this pool has no memory",
    ),
    "over_its_count": (
        POOLS + "p.InitBufPool(q[0], 1024); for (int i = 0; i < 5; i++)\n"
        "q[0].InitBuffer(t, 64); // here",
        "queue-misuse",
        "to 5 buffers, and it can hold 4",
    ),
    "not_enqueued": (
        ONE + X + "DataCopy(x, gm<float>(in), 64);\nAbs(x, x, 64); // here",
        "race",
        "a read of a",
    ),
    "wrong_position": (
        ONE + X + "DataCopy(x, gm<float>(in), 64); a.EnQue(x); x = a.DeQue<float>();\n"
        "DataCopy(gm<float>(out), x, 64); // here",
        "race",
        "a read of a",
    ),
    "freed_too_soon": (
        ONE + "for (int i : {0, 1}) {" + X + "DataCopy(x, gm<float>(in), 64); // here\n"
        "a.EnQue(x); x = a.DeQue<float>(); a.FreeTensor(x);"
        " Abs(ub<float>(4096 << i, 64), x, 64); }",
        "race",
        "a write to a",
    ),
}

for name, body in DOUBLING.items():
    kernels.add(name, body)
for name, (body, _, _) in FAULTS.items():
    kernels.add(name, body)
kernels.add(
    "counts",
    """TPipe p; TQue<TPosition::VECIN, 2> a; p.InitBuffer(a, 3, 100);
    auto state = [&] {
        return 1000 * a.VacantInQue() + 100 * a.HasTensorInQue() + 10 * a.HasIdleBuffer() +
               a.GetTensorCountInQue();
    };
    int fresh = state();
    auto x = a.AllocTensor<half>(), y = a.AllocTensor<half>();
    a.EnQue(y); int one = state();
    a.EnQue(x); auto z = a.AllocTensor<half>(); int full = state();
    auto first = a.DeQue<half>(), second = a.DeQue<half>();
    record(out, {fresh, one, full, (int64_t)first.GetPhyAddr() - (int64_t)second.GetPhyAddr(),
                 z.GetSize()});""",
)
kernels.add(
    "event_ids",
    """TPipe p; constexpr auto e = HardEvent::V_S;
    int a = p.AllocEventID<e>(), b = p.FetchEventID(e), c = p.AllocEventID<e>();
    p.ReleaseEventID<e>(a);
    record(out, {a, b, c, GetTPipePtr()->FetchEventID<e>(), p.FetchEventID(HardEvent::S_V)});""",
)


kernels.add(
    "pools_in_a_loop",
    POOLS
    + """p.InitBufPool(q[0], 1024);
    for (int round = 0; round < 100; round++) {
        for (int i : {1, 2}) p.InitBufPool(q[i], 1024, q[0]);
        for (int i : {1, 2}) q[i].InitBuffer(t, 1024);
    }""",
)


@pytest.fixture(scope="module", params=["a2", "a5"])
def program(ascendc, request):
    return ascendc.build(kernels.source(), request.param)


@pytest.mark.parametrize("name", DOUBLING)
def test_buffers_pass_from_pipe_to_pipe(program, name):
    x = np.arange(320, dtype=np.float32)
    done = program.run(name, input=x.tobytes())
    assert done.codes == ["small-shape"] * (name in ("preloaded", "by_references"))
    np.testing.assert_array_equal(output(done, np.float32, 320), 2 * x)


@pytest.mark.parametrize("name", FAULTS)
def test_misuse_is_reported_at_its_line(program, name):
    _, code, words = FAULTS[name]
    done = program.run(name)
    assert done.codes == [code]
    assert words in done.findings[0]["message"]
    assert kernels.line_of(name) in lines_of(done.findings[0])


def test_a_queue_tells_what_it_holds_and_gives_the_oldest_first(program):
    done = program.run("counts")
    assert done.findings == []
    assert output(done, np.int64, 5).tolist() == [1010, 1111, 102, 128, 64]


def test_an_event_id_is_kept_only_if_it_is_allocated(program):
    assert output(program.run("event_ids"), np.int64, 5).tolist() == [0, 1, 1, 0, 0]


def test_pools_that_one_line_makes_are_apart(program):
    done = program.run("pools_in_a_loop")
    assert (done.status, done.findings) == (0, [])
