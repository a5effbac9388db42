/* Follows undefined data through the registers. An operation calls one of these if a source has
 * any, before it changes its destination; a load or a store, after it has been made. One that only
 * moves bytes is run again, on registers and a UB that hold the tags. */
#include "registers/unit.h"

static Follow follow_for(const RegisterUnit *unit) {
    Follow follow = {unit->tags->sources, unit->stage, .unwritten = unit->unwritten};
    follow.stage.site = unit->site;
    return follow;
}

/* A C function's register that was never written may hold any number. */
static Tag valid_tag(const RegisterUnit *unit, uint64_t tag) {
    return tag < (uint64_t)unit->tags->sources->count ? (Tag)tag : TAG_DEFINED;
}

static cv_reg tags_of(const RegisterUnit *unit, const cv_reg *reg) {
    cv_reg tags = {0};
    Tag tag = valid_tag(unit, reg->undefined_.tag);
    if (tag) memset(tags.bytes, tag, REGISTER_BYTES);
    if (tag) unit->routines->blend(tags.bytes, reg->undefined_.bits, tags.bytes, zero_lanes.bytes);
    return tags;
}

/* A register has one tag, the worst. */
static void keep(const RegisterUnit *unit, cv_undefined_ *kept, const Tag *tags) {
    Follow follow = follow_for(unit);
    Lanes any;
    unit->routines->relate[CV_UINT8](any.bytes, tags, zero_lanes.bytes, CV_NE);
    unit->routines->signs(kept->bits, any.bytes);
    kept->tag = tag_named(&follow, tag_of_bytes(&follow, tags, REGISTER_BYTES));
}

/* Disabled lanes take `rest`, and those whose bit is undefined take its tag. */
static void apply_mask(const RegisterUnit *unit, Tag *tags, const cv_mask *mask, int64_t bytes,
                       const Tag *rest) {
    if (!mask) return;
    choose_lanes(unit, tags, mask, bytes, tags, rest);
    Tag tag = valid_tag(unit, mask->undefined_.tag);
    for (int64_t at = 0; tag && at < REGISTER_BYTES; at += bytes)
        if (mask->undefined_.bits[at / 64] >> at % 64 & 1) memset(tags + at, tag, (size_t)bytes);
}

static cv_mask as_defined(const cv_mask *mask) {
    cv_mask plain = {.bits = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};
    if (mask) memcpy(plain.bits, mask->bits, sizeof plain.bits);
    return plain;
}

void reg_undefine(RegisterUnit *unit, cv_reg *reg, cv_site site) {
    static const Buffer any_register = {.name = ANY_REGISTER, .memory = CV_UB};
    if (!unit->tags) return;
    Follow follow = follow_for(unit);
    follow.stage.site = site;
    reg->undefined_.tag = tag_entering(&follow, &any_register, HARM_CARRIED, 0, REGISTER_BYTES);
    memset(reg->undefined_.bits, 0xFF, sizeof reg->undefined_.bits);
}

void follow_operation(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                      const cv_reg *a, const cv_reg *b, const cv_mask *mask, bool merges) {
    Follow follow = follow_for(unit);
    cv_reg x = tags_of(unit, a), y = tags_of(unit, b), old = tags_of(unit, dst), result = old;
    if (dtype_bits(dtype) < 8) dtype = CV_UINT8;
    tags_compute(&follow, op, result.bytes, dtype, (Tagged){a->bytes, x.bytes, dtype},
                 (Tagged){b->bytes, y.bytes, dtype}, lanes_of(dtype));
    apply_mask(unit, result.bytes, mask, lane_bytes(dtype), merges ? old.bytes : zero_lanes.bytes);
    keep(unit, &dst->undefined_, result.bytes);
}

void follow_cast(RegisterUnit *unit, cv_dtype to, cv_reg *dst, cv_dtype from, const cv_reg *src,
                 int64_t slot, const cv_mask *mask) {
    Follow follow = follow_for(unit);
    cv_reg tags = tags_of(unit, src), result = {0};
    bool widens = dtype_bits(to) > dtype_bits(from);
    int64_t narrow = lane_bytes(widens ? from : to);
    int64_t wide =
        narrow * (widens ? dtype_bits(to) / dtype_bits(from) : dtype_bits(from) / dtype_bits(to));
    for (int64_t at = 0, own = slot * narrow; at < REGISTER_BYTES && own >= 0 && own < wide;
         at += wide)
        if (mask_has(mask, at + (widens ? own : 0)))
            memset(
                result.bytes + at + (widens ? 0 : own),
                tag_of_bytes(&follow, tags.bytes + at + (widens ? own : 0), widens ? narrow : wide),
                (size_t)(widens ? wide : narrow));
    keep(unit, &dst->undefined_, result.bytes);
}

void follow_reduce(RegisterUnit *unit, cv_reduce_scope scope, cv_dtype dtype, cv_reg *dst,
                   const cv_reg *src, const cv_mask *mask) {
    Follow follow = follow_for(unit);
    cv_reg tags = tags_of(unit, src), result = {0};
    int64_t bytes = lane_bytes(dtype);
    int64_t group = scope == CV_PER_REPEAT  ? REGISTER_BYTES
                    : scope == CV_PER_BLOCK ? BLOCK_BYTES
                                            : 2 * bytes;
    for (int64_t first = 0; first < REGISTER_BYTES; first += group) {
        Folding folding = {0};
        for (int64_t at = first; at < first + group; at += bytes)
            if (mask_has(mask, at))
                fold_tag(&follow, &folding, tag_of_bytes(&follow, tags.bytes + at, bytes));
        if (scope == CV_PER_REPEAT || dtype_is_real(dtype) ||
            bytes > 2) /* or else a sum may widen */
            set_lane_tag(result.bytes, dtype, first / group, folded_tag(&follow, folding));
    }
    keep(unit, &dst->undefined_, result.bytes);
}

void follow_move(RegisterUnit *unit, const LaneMove *move) {
    cv_reg a = tags_of(unit, move->a), b = move->b ? tags_of(unit, move->b) : a, results[2];
    cv_mask plain = as_defined(move->mask);
    cv_dtype dtype = move->dtype;
    int64_t bytes = lane_bytes(dtype);
    cv_reg index = {0};
    switch (move->kind) {
    case MOVE_SELECT:
        results[0] = a;
        apply_mask(unit, results[0].bytes, move->mask, bytes, b.bytes);
        break;
    case MOVE_BROADCAST: reg_broadcast(unit, dtype, results, &a, move->part, &plain); break;
    case MOVE_INTERLEAVE:
        reg_interleave(unit, move->inverse, dtype, results, results + 1, &a, &b);
        keep(unit, &move->second_dst->undefined_, results[1].bytes);
        break;
    case MOVE_PACK:
        reg_pack(unit, move->inverse,
                 bytes == 1   ? CV_UINT8
                 : bytes == 2 ? CV_UINT16
                 : bytes == 4 ? CV_UINT32
                              : CV_UINT64,
                 results, &a, move->part);
        break;
    case MOVE_PERMUTE:
        unit->routines->copy(index.bytes, move->b ? move->b->bytes : zero_lanes.bytes);
        reg_permute(unit, dtype, results, &a, &index);
        break;
    case MOVE_SQUEEZE: reg_squeeze(unit, dtype, results, &a, &plain);
    }
    keep(unit, &move->dst->undefined_, results[0].bytes);
}

/* ---- Masks ---- */

void follow_compare(RegisterUnit *unit, cv_dtype dtype, cv_mask *dst, const cv_reg *a,
                    const cv_reg *b, const cv_mask *mask) {
    cv_reg result = {0};
    follow_operation(unit, CV_DIV, dtype, &result, a, b, mask, false);
    dst->undefined_ = result.undefined_;
    for (int i = 0; i < MASK_WORDS; i++) dst->undefined_.bits[i] &= lane_starts(lane_bytes(dtype));
}

void follow_logic(RegisterUnit *unit, cv_vector_op op, cv_mask *dst, const cv_mask *a,
                  const cv_mask *b, const cv_mask *mask) {
    Follow follow = follow_for(unit);
    Tag x = valid_tag(unit, a->undefined_.tag),
        y = b ? valid_tag(unit, b->undefined_.tag) : TAG_DEFINED;
    uint64_t any = 0;
    for (int i = 0; i < MASK_WORDS; i++) {
        uint64_t of_a = x ? a->undefined_.bits[i] : 0, of_b = y ? b->undefined_.bits[i] : 0;
        uint64_t flip = op == CV_AND ? UINT64_MAX : 0;
        uint64_t settled = op == CV_AND || op == CV_OR ? ((a->bits[i] ^ flip) & ~of_a) |
                                                             (b ? (b->bits[i] ^ flip) & ~of_b : 0)
                                                       : 0;
        any |= dst->undefined_.bits[i] =
            (of_a | of_b) & ~settled & (mask ? mask->bits[i] : UINT64_MAX);
    }
    dst->undefined_.tag = any ? tag_worse(&follow, x, y) : TAG_DEFINED;
}

/* ---- UB ---- */

void reach_tags(RegisterUnit *unit, int32_t buffer_number, bool write, int64_t address,
                int64_t bytes, int64_t count, int64_t pitch_bytes) {
    Census census = {0};
    for (int64_t at = address; count--; at += pitch_bytes) {
        if (unit->on_tags)
            tags_open(unit->tags, at, at + bytes);
        else if (write)
            tags_define(unit->tags, at, at + bytes);
        else
            tags_count(unit->tags, at, at + bytes, &census);
    }
    unit->met_undefined |= census_has_undefined(&census);
    if (!census.end_unwritten) return;
    Follow follow = follow_for(unit);
    const Buffer *buffer = core_buffer(unit->state, buffer_number);
    unit->unwritten =
        tag_entering(&follow, buffer, HARM_CARRIED, census.first_unwritten - buffer->address,
                     census.end_unwritten - buffer->address);
}

void follow_transfer(RegisterUnit *unit, const Transferred *made) {
    make_room_in_log(unit);
    Memory *ub = unit->ub, tags = {unit->tags->bytes, .capacity_bytes = ub->capacity_bytes};
    uint32_t accesses = unit->accesses;
    unit->ub = &tags, unit->met_undefined = false, unit->on_tags = true;
    cv_reg a = tags_of(unit, made->reg), b = made->second_reg ? tags_of(unit, made->second_reg) : a;
    switch (made->kind) {
    case DID_LOAD: reg_load(unit, &a, made->ref, (cv_load_mode)made->mode); break;
    case DID_LOAD_PAIR: reg_load_pair(unit, &a, &b, made->ref); break;
    case DID_LOAD_BLOCKS: reg_load_blocks(unit, &a, made->ref, made->mode, made->mask); break;
    case DID_GATHER:
        reg_gather(unit, &a, made->ref, (cv_dtype)made->mode, made->index, made->mask);
        break;
    case DID_GATHER_BLOCKS: reg_gather_blocks(unit, &a, made->ref, made->index, made->mask); break;
    case DID_STORE: reg_store(unit, made->ref, &a, (cv_store_mode)made->mode, made->mask); break;
    case DID_STORE_PAIR: reg_store_pair(unit, made->ref, &a, &b); break;
    case DID_STORE_BLOCKS: reg_store_blocks(unit, made->ref, &a, made->mode, made->mask); break;
    case DID_SCATTER:
        reg_scatter(unit, made->ref, &a, (cv_dtype)made->mode, made->index, made->mask);
    }
    unit->ub = ub, unit->on_tags = false, unit->accesses = accesses;
    if (made->kind >= DID_STORE) return;
    keep(unit, &((cv_reg *)made->reg)->undefined_, a.bytes);
    if (made->second_reg) keep(unit, &((cv_reg *)made->second_reg)->undefined_, b.bytes);
}
