#include "isa/cost.h"

#include "isa/lanes.h"

#include <math.h>

static ChannelKind channel_between(cv_memory from, cv_memory to) {
    if (from == CV_GM) return to == CV_UB ? CHANNEL_GM_TO_UB : CHANNEL_GM_TO_CUBE;
    if (to == CV_GM) return from == CV_L0C ? CHANNEL_L0C_TO_GM : CHANNEL_TO_GM;
    if (from == CV_L0C) return CHANNEL_FROM_L0C;
    return to == CV_L0A                 ? CHANNEL_TO_L0A
           : to == CV_L0B               ? CHANNEL_TO_L0B
           : to == CV_UB || to == CV_L1 ? CHANNEL_OTHER
                                        : CHANNEL_TO_TABLE;
}

double ragged_factor(const Rates *rates, int64_t start, int64_t run_bytes, int64_t pitch_bytes) {
    if ((start | pitch_bytes) % BLOCK_BYTES == 0) return 1;
    return 1 + min_real(1, rates->ragged_bytes / (double)run_bytes);
}

/* It is measured in GM, or else where it is written. A tile for two cores goes to both at once. */
Cost cost_of_transfer(const Timed *timed) {
    const Rates *rates = timed->rates;
    const Operand *first = timed->accesses.items->operand;
    const Operand *last = timed->accesses.items[timed->accesses.count - 1].operand;
    const Operand *measured = first->memory == CV_GM ? first : last;
    const Channel *channel = &rates->channels[channel_between(first->memory, last->memory)];
    double cycles = 0;
    FOR_EACH_ACCESS (access, timed->accesses) {
        if (access->operand != measured) continue;
        const Footprint *bytes = &access->bytes;
        double size = (double)footprint_bytes(bytes);
        double runs = size / (double)bytes->run_bytes;
        if (measured->memory == CV_GM)
            size *= ragged_factor(rates, bytes->start, bytes->run_bytes,
                                  bytes->rank ? bytes->strides[0].pitch_bytes : 0);
        cycles += max_real(size / channel->bytes_per_cycle, runs * channel->run_cycles);
    }
    return (Cost){max_real(cycles, channel->least_cycles), channel->latency};
}

/* ---- The vector unit ---- */

/* Consecutive blocks of a2's UB lie in 16 groups in turn, and each group has a bank for every
 * 64 KiB. A group gives one block a cycle, and a bank cannot be read and written at once. */
enum { BANK_GROUPS = 16, ROW_BYTES = BANK_GROUPS * BLOCK_BYTES, BANKS_BYTES = 1 << 16 };

/* How many blocks are wanted from each group. */
typedef uint8_t Demand __attribute__((vector_size(BANK_GROUPS)));
typedef uint64_t Halves __attribute__((vector_size(BANK_GROUPS)));

/* Counts the blocks that one repeat wants from each group, and gives its banks as bits. */
static uint64_t want_banks(const Operand *operand, int64_t repeat, Demand *wanted) {
    const Stream *stream = &operand->stream;
    uint64_t address =
        (uint64_t)(operand->address + operand->offset_bytes + repeat * stream->repeat_pitch_bytes);
    uint64_t first = address / BLOCK_BYTES % BANK_GROUPS;
    if (stream->block_pitch_bytes == BLOCK_BYTES && first <= BANK_GROUPS - REPEAT_BLOCKS) {
        const Demand groups = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        *wanted -= (Demand)(groups - (uint8_t)first < REPEAT_BLOCKS);
        return UINT64_C(0xFF) << (address / BANKS_BYTES * BANK_GROUPS + first) % 64;
    }
    uint64_t banks = 0;
    for (int64_t block = 0; block < (stream->block_pitch_bytes ? REPEAT_BLOCKS : 1); block++) {
        uint64_t group = address / BLOCK_BYTES % BANK_GROUPS;
        (*wanted)[group]++;
        banks |= UINT64_C(1) << (address / BANKS_BYTES * BANK_GROUPS + group) % 64;
        address += (uint64_t)stream->block_pitch_bytes;
    }
    return banks;
}

/* A write to the very banks that a source has is held back by a repeat, and so costs nothing. */
static int64_t bank_cycles_of(const Work *work, int64_t repeat) {
    Demand reads = {0}, writes = {0};
    uint64_t written = want_banks(&work->operands[DST], repeat, &writes);
    uint8_t most = 1;
    for (const Operand *source = work->operands + 1; source <= work->operands + 2; source++) {
        bool is_repeated = source > work->operands + 1 && source->stream.at == source[-1].stream.at;
        if (!source->buffer || is_repeated) continue;
        uint64_t read = want_banks(source, repeat, &reads);
        if (read & written && read != written) most = 2;
    }
    for (;; most++) {
        Halves more = (Halves)((reads > most) | (writes > most));
        if (!(more[0] | more[1])) return most;
    }
}

/* The mean of a repeat. Operands that move through the groups in step meet alike every time. */
static double bank_cycles(const Work *work) {
    int64_t pitch = work->operands[DST].stream.repeat_pitch_bytes, repeats = 1, cycles = 0;
    for (const Operand *source = work->operands + 1; source <= work->operands + 2; source++)
        if (source->buffer && (source->stream.repeat_pitch_bytes - pitch) % ROW_BYTES)
            repeats = max64(1, min64(work->sweep.passes[0].repeats, BANK_GROUPS));
    for (int64_t repeat = 0; repeat < repeats; repeat++) cycles += bank_cycles_of(work, repeat);
    return (double)cycles / (double)repeats;
}

/* Where there are registers, an instruction on UB is a loop that loads and stores them. */
double operand_cycles(const Timed *timed) {
    const Work *work = timed->work;
    if (timed->rates->has_bank_conflicts) return bank_cycles(work);
    int operands = 1 + (work->operands[1].buffer != 0) + (work->operands[2].buffer != 0);
    return max_real(1, operands * timed->rates->access_cycles);
}

double repeats_of(const Timed *timed) {
    double repeats = 0;
    FOR_EACH_PASS (pass, timed->work) repeats += (double)pass->repeats;
    return repeats;
}

double bytes_written(const Timed *timed) {
    double written = 0;
    FOR_EACH_ACCESS (access, timed->accesses)
        if (access->kind != ACCESS_READ) written += (double)footprint_bytes(&access->bytes);
    return written;
}

Cost cost_by_repeats(const Timed *timed) { return vector_cost(timed, repeats_of(timed)); }

Cost cost_by_bytes(const Timed *timed) {
    return vector_cost(timed, ceil(bytes_written(timed) / REPEAT_BYTES));
}
