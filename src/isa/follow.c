#include "isa/follow.h"

void follow_moves(Flowing *flowing) {
    Work *work = &flowing->tags;
    work->scalar_bits = flowing->filler * (UINT64_MAX / 0xFF);
    work->atomic = CV_ATOMIC_OFF;
    work->family->effect(work, &flowing->executor);
}

/* The routine that stands in for a conversion has no other way to it. */
static _Thread_local const Follow *converting;

static void convert_tags(void *dst, cv_dtype to, const void *src, cv_dtype from, int64_t count,
                         cv_round round) {
    (void)round;
    if (all_defined(src, count * dtype_bits(from) / 8)) {
        memset(dst, TAG_DEFINED, (size_t)(count * dtype_bits(to) / 8));
        return;
    }
    for (int64_t lane = 0; lane < count; lane++)
        set_lane_tag(dst, to, lane, lane_tag(converting, (Tagged){NULL, src, from}, lane));
}

void follow_conversions(Flowing *flowing) {
    const Compute *real = flowing->executor.compute;
    Compute compute = *real;
    compute.convert = convert_tags;
    converting = &flowing->follow;
    flowing->executor.compute = &compute;
    follow_moves(flowing);
    flowing->executor.compute = real;
}

void tag_writes(const Flowing *flowing, Tag tag) {
    FOR_EACH_ACCESS (access, flowing->accesses)
        for (RunCursor run = runs_of(&access->bytes);
             access->kind != ACCESS_READ && runs_next(&run);)
            memset(tags_at(flowing, access->operand, run.start), tag,
                   (size_t)access->bytes.run_bytes);
}

Tag fold_reads(Flowing *flowing, int last, int64_t step_bytes) {
    Folding folding = {0};
    FOR_EACH_ACCESS (access, flowing->accesses) {
        if (access->kind != ACCESS_READ || access->operand > &flowing->work->operands[last])
            continue;
        int64_t size = max64(1, dtype_bytes(access->operand->dtype));
        for (RunCursor run = runs_of(&access->bytes); runs_next(&run);)
            for (int64_t at = 0; at < access->bytes.run_bytes; at += max64(step_bytes, size))
                fold_tag(&flowing->follow, &folding,
                         tag_of_bytes(&flowing->follow,
                                      tags_at(flowing, access->operand, run.start + at), size));
    }
    return folded_tag(&flowing->follow, folding);
}

void follow_everything(Flowing *flowing) {
    tag_writes(flowing, fold_reads(flowing, MOST_OPERANDS - 1, 0));
}

void follow_lose(Flowing *flowing, int operand) {
    flowing->escaped |= 1U << operand;
    tag_writes(flowing, TAG_DEFINED);
}

static bool overwrites(const Flowing *flowing, const Operand *chooser) {
    const Operand *dst = &flowing->work->operands[DST];
    FOR_EACH_ACCESS (write, flowing->accesses) {
        if (write->kind != ACCESS_WRITE) continue;
        Footprint moved = write->bytes;
        moved.start += dst->address - chooser->address;
        FOR_EACH_ACCESS (read, flowing->accesses)
            if (read->operand == chooser && footprints_overlap(&moved, &read->bytes)) return true;
    }
    return false;
}

/* The offsets or bits are the real ones, unless it has stored over them. */
void follow_chosen(Flowing *flowing, int chooser) {
    const Operand *real = &flowing->work->operands[chooser];
    if (overwrites(flowing, real)) return tag_writes(flowing, TAG_DEFINED);
    flowing->tags.operands[chooser] = *real;
    follow_moves(flowing);
}

/* ---- Lane by lane ---- */

void begin_tagged_pass(const Flowing *flowing, const Pass *pass, int operand,
                       TaggedRepeat *repeat) {
    const Operand *real = &flowing->work->operands[operand];
    memset(repeat->tags, TAG_DEFINED, REPEAT_BYTES);
    memset(repeat->values, 0, REPEAT_BYTES);
    repeat->spans.count = 0;
    if (real->buffer) find_spans(&repeat->spans, pass, real);
}

Tagged read_tags(const Flowing *flowing, int operand, TaggedRepeat *repeat, int64_t number) {
    const Operand *o = flowing->work->operands;
    if (!o[operand].buffer) return (Tagged){repeat->values, NULL, o[SRC].dtype};
    read_spans(repeat->tags, &repeat->spans, &flowing->tags.operands[operand], number);
    return (Tagged){repeat->values, all_defined(repeat->tags, REPEAT_BYTES) ? NULL : repeat->tags,
                    o[operand].dtype};
}

void follow_lanes(Flowing *flowing) {
    const Work *work = flowing->work;
    unsigned read = 0;
    FOR_EACH_ACCESS (access, flowing->accesses)
        read |= (unsigned)(access->kind == ACCESS_READ) << (access->operand - work->operands);
    TaggedRepeat sources[MOST_OPERANDS], dst;
    FOR_EACH_PASS (pass, work) {
        begin_tagged_pass(flowing, pass, DST, &dst);
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (read >> i & 1) begin_tagged_pass(flowing, pass, i, &sources[i]);
        FOR_EACH_REPEAT (number, pass) {
            Tagged tagged[MOST_OPERANDS];
            int count = 0;
            for (int i = 0; i < MOST_OPERANDS; i++)
                if (read >> i & 1 &&
                    (tagged[count] = read_tags(flowing, i, &sources[i], number)).tags)
                    count++;
            memset(dst.tags, TAG_DEFINED, REPEAT_BYTES);
            for (int64_t lane = 0; count && lane < work->sweep.lanes; lane++) {
                Tag tag = TAG_DEFINED;
                for (int i = 0; i < count; i++)
                    tag = tag_worse(&flowing->follow, tag,
                                    lane_tag(&flowing->follow, tagged[i], lane));
                set_lane_tag(dst.tags, work->operands[DST].dtype, lane, tag);
            }
            write_tags(flowing, &dst, number);
        }
    }
}
