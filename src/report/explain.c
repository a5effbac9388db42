/* The text of `cubevec explain`. */
#include "report/code.h"

static const struct {
    const char *meaning, *example, *fix;
} explanations[CODE_COUNT] = {
    [CODE_RACE] =
        {"Two instructions touch the same bytes, at least one of them writes, and no chain of\n"
         "flags or barriers puts one before the other. The chip may run them in either order,\n"
         "so this is reported even when the values came out right. It is only a warning when\n"
         "both store the same values, and for most hazards within one pipe.",
         "    cv_copy(tile, x, 1, 8);                  // pipe MTE2\n"
         "    cv_exp(tile, tile, cv_count(64));        // pipe V may start first",
         "Between two pipes of a core, put a flag after the first and wait for it before the\n"
         "second:      cv_set_flag(CV_PIPE_MTE2, CV_PIPE_V, 0);     cv_wait_flag(CV_PIPE_MTE2,\n"
         "CV_PIPE_V, 0);  Between the cores of a block use a mutex, and between blocks\n"
         "cv_sync_all. In Python these are an SEvent, a CvMutex or VcMutex, and allvec_ready\n"
         "with allvec_wait.\n"
         "Between streams use aclrtRecordEvent and aclrtStreamWaitEvent. Before the host reads a\n"
         "result, changes a queued buffer or frees memory, call aclrtSynchronizeStream."},
    [CODE_DEADLOCK] =
        {"Every pipe that still has work waits for a flag that nothing can set any more. The\n"
         "report lists each wait with its count of sets and waits, the likeliest cause first.\n"
         "An Mmad or a Fixpipe with a unit flag can also wait for ever, for a unit of L0C to\n"
         "turn empty or full.",
         "    cv_wait_flag(CV_PIPE_V, CV_PIPE_MTE2, 0);   // the first pass has no set to wait "
         "for\n"
         "    ...\n"
         "    cv_set_flag(CV_PIPE_V, CV_PIPE_MTE2, 0);",
         "Give every wait a set on the path that the core really takes. Set a flag that guards an\n"
         "empty buffer before the loop and wait for it after, or use cv_new_preset_event."},
    [CODE_FLAG_MISUSE] =
        {"A flag was set twice with no wait between, is still set when the kernel ends, has an\n"
         "id out of range, or joins pipes that have no flag. A flag left set can hang the next\n"
         "kernel. Likewise a buffer lock that is nested, left held, or unlocked on another\n"
         "pipe. Cross-core signals that are left over, or more than 15 outstanding, are\n"
         "warnings, and so are units of L0C left full.",
         "    cv_set_flag(CV_PIPE_V, CV_PIPE_MTE3, 0);\n"
         "    cv_set_flag(CV_PIPE_V, CV_PIPE_MTE3, 0);    // a flag is one bit",
         "Alternate sets and waits for each id, and use one id for each slot in flight."},
    [CODE_MISALIGNED] =
        {"An operand starts at an address that its instruction cannot take: 32 bytes in UB and\n"
         "L1, 512 in L0A and L0B, 64 in L0C and the bias table, 1024 for the result of an\n"
         "Mmad.",
         "    cv_exp(y, cv_at(x, 1), cv_count(64));       // float 1 is byte 4",
         "Start at a whole block, and pad rows to a multiple of 32 bytes. cv_copy_pad takes any\n"
         "address on the GM side."},
    [CODE_OUT_OF_BOUNDS] =
        {"An instruction touches bytes outside the buffer or tensor that its operand names.\n"
         "Inside the same on-chip memory it lands in a neighbour, as on the chip, and the\n"
         "kernel goes on. Outside the memory, or outside a global tensor, the kernel stops.",
         "    cv_ref a = cv_alloc(\"a\", CV_UB, CV_FLOAT, 64);\n"
         "    cv_dup(a, 0, cv_count(72));",
         "Cut the last tile to what is left, mask the tail, or enlarge the buffer. Check\n"
         "whether a stride field wants a gap or a pitch."},
    [CODE_CAPACITY] =
        {"The buffers of one on-chip memory need more than it holds. `cubevec chips` lists the\n"
         "sizes.",
         "    cv_alloc_slots(\"scores\", CV_L0C, CV_FLOAT, 128 * 128, 2);\n"
         "    cv_alloc_slots(\"output\", CV_L0C, CV_FLOAT, 128 * 128, 2);   // 256 KB of 128 KB",
         "Use smaller tiles, fewer slots or a narrower type, or let stages that take turns share\n"
         "one buffer."},
    [CODE_FIELD_RANGE] =
        {"A count or stride does not fit its field of the instruction. The chip would keep the\n"
         "low bits and do something else.",
         "    cv_add(z, x, y, cv_repeats(256));           // 8 bits: it would be 0",
         "Split the work over several instructions. For dense vectors cv_count has no such limit."},
    [CODE_NO_SUCH_PATH] =
        {"The chip cannot move data between these two memories with this instruction, or the\n"
         "instruction belongs to the other kind of core. On a2 the cube and vector cores meet\n"
         "only in global memory.",
         "    cv_copy(l1_tile, ub_tile, 1, 64);           // UB to L1",
         "Store to a workspace in GM, hand it over with a mutex, and load it on the other side."},
    [CODE_INVALID_ARGUMENT] =
        {"A call or an instruction got something that it cannot take: a missing operand, a\n"
         "type that the chip has no such instruction for, a store to an input, a null pointer,\n"
         "a bad option.",
         "    cv_add(z, x, y, cv_count(128));             // on bf16, which a2 only casts and "
         "moves",
         "The message names the argument and what would be taken."},
    [CODE_QUEUE_MISUSE] =
        {"A rule of TPipe, TQue or TSCM is broken: no buffer is free, the queue is full or\n"
         "empty, or the steps of a buffer come out of order. The chip would hang or use the\n"
         "wrong buffer.",
         "    pipe.InitBuffer(in, 1, 1024);\n"
         "    auto a = in.AllocTensor<half>();\n"
         "    auto b = in.AllocTensor<half>();            // the only buffer is not freed",
         "Take each buffer through AllocTensor, EnQue, DeQue and FreeTensor. Give the queue a\n"
         "buffer for each tensor that is live, and a depth for each that is enqueued at once."},
    [CODE_UNINITIALISED] =
        {"A result depends on bytes that nothing wrote. They are followed through every\n"
         "instruction, launch, copy and memset, so garbage in a tail that is masked or dropped\n"
         "is silent. Padding, zero times garbage, what an earlier tile left, and a part of an\n"
         "output that is never written are warnings.",
         "    cv_copy_pad(row, x, 1, 100 * 2);            // 100 of 128 halves\n"
         "    cv_reduce(top, row, CV_REDUCE_MAX, CV_PER_REPEAT, cv_count(128));",
         "Cut the count or the mask to what was written, or fill the tail with a neutral value."},
    [CODE_LAYOUT] =
        {"A tile is read with another pitch or format than it was written with, so its\n"
         "elements are misplaced. It is a warning, because a kernel may mean it.",
         "    cv_mmad(c, a, b, 16, 64, 16);               // a pitch of 16 rows\n"
         "    cv_fixpipe(y, c, 16, 64, 64, 64);           // read with one of 64",
         "Give both the pitch of the whole tile. If you mean it, read the tile as a type of\n"
         "another width, or give --ignore layout:FILE:LINE."},
    [CODE_SCALAR_CACHE] =
        {"The scalar unit reaches GM through a write-back cache with lines of 64 bytes.\n"
         "Nothing keeps it coherent: not flags, not barriers, not even the same core's copies.",
         "    cv_write_int(cv_at(counts, cv_block()), n);   // sixteen cores share a line",
         "Give each core lines of its own. Call DataCacheCleanAndInvalid, or in C\n"
         "cv_clean_line, after a store that another core or a copy will use, and before a load\n"
         "of what they have stored."},
    [CODE_LEFTOVER_STATE] =
        {"Atomic stores or the mask's counter mode are still on when the kernel ends. The next\n"
         "kernel on that core inherits them, unless it resets the modes. It is a warning.",
         "    cv_set_atomic(CV_ATOMIC_ADD);\n"
         "    cv_copy(y, tile, 1, 8);                     // and the kernel ends",
         "Turn the mode off again: SetAtomicNone, or SetMaskNorm."},
    [CODE_SMALL_SHAPE] =
        {"The kernel has buffers with several slots, and no core came back to a slot. Most\n"
         "races are on that way back, so the run says little about them. It is a warning about\n"
         "the test.",
         "    cv_slots tiles = cv_alloc_slots(\"tiles\", CV_UB, CV_FLOAT, 1024, 2);\n"
         "    for (int t = 0; t < 2; t++) ...             // never a third",
         "Also run a larger shape, or fewer cores. --ignore small-shape hides it."},
    [CODE_FAILED_CALL] =
        {"An ACL call was refused for the program's own mistake, and did nothing. It is a warning\n"
         "where working programs do the same, as in freeing a null pointer.",
         "    aclrtMalloc(&x, 256, ACL_MEM_MALLOC_HUGE_FIRST);\n"
         "    aclrtMemcpy(x, 512, host, 512, ACL_MEMCPY_HOST_TO_DEVICE);   // x is too small",
         "The message has the reason. For a call that is meant to fail, --ignore its line."},
    [CODE_ASSERTION] = {"An assert in the kernel has failed, or the kernel has called Trap.",
                        "    assert(rows % 16 == 0, \"rows is %d\", rows);",
                        "The message has the condition, and what the kernel printed with it."},
    [CODE_LIMIT] =
        {"The launch passed a limit of cubevec, not of the chip: it ran for longer than\n"
         "--limit, a loop polls for what no core will store, the host ran out of memory, or a\n"
         "count grew too large to track. docs/checks.md lists the limits.",
         "    for (;;) cv_cross_set(CV_CROSS_SIDES, CV_PIPE_FIX, 0);   // never taken",
         "Look for a loop that does not end, or run a smaller shape."},
    [CODE_UNSUPPORTED] =
        {"The kernel needs something that the chip has and cubevec does not model. It is never\n"
         "passed over, and the exit status is 2.",
         "    cv_mmad(c, a, b, 16, 16, 64);               // on int4",
         "Nothing in the kernel is known to be wrong. The message names what is missing."},
};

void code_explain(Text *text, Code code) {
    text_add(text, "%s\n\n%s\n\nExample:\n\n%s\n\nFix: %s\n", code_name(code),
             explanations[code].meaning, explanations[code].example, explanations[code].fix);
}
