/* What the files of the register unit share. */
#ifndef REGISTERS_UNIT_H
#define REGISTERS_UNIT_H

#include "isa/family.h"
#include "registers/registers.h"

/* A register's worth of bytes. */
typedef struct Lanes {
    _Alignas(64) uint8_t bytes[REGISTER_BYTES];
} Lanes;

extern const Lanes zero_lanes;

/* ---- Refusing. Each gives false after it has set the fault. ---- */

#define RARE __attribute__((noinline))
#define HOT static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

RARE bool unit_refuse(RegisterUnit *unit, Code code, const char *format, ...) PRINTF_LIKE(3, 4);
RARE bool unit_refuse_dtype(RegisterUnit *unit, const char *operation, cv_dtype dtype,
                            Dtypes allowed);

static inline bool unit_need_dtype(RegisterUnit *unit, const char *operation, cv_dtype dtype,
                                   Dtypes allowed) {
    return (dtype_is_valid(dtype) && (DTYPE(dtype) & allowed)) ||
           unit_refuse_dtype(unit, operation, dtype, allowed);
}

static inline bool unit_need_choice(RegisterUnit *unit, const char *what, unsigned value,
                                    unsigned last) {
    return value <= last ||
           unit_refuse(unit, CODE_INVALID_ARGUMENT, "%d is not a valid %s", (int)value, what);
}

static inline bool unit_need_given(RegisterUnit *unit, bool all_given) {
    if (!all_given) unit_refuse(unit, CODE_INVALID_ARGUMENT, "a register is NULL");
    return all_given;
}

/* ---- Lanes and masks ---- */

/* memmove. Where GCC can see that a length is short, it copies by an instruction that is slow to
 * start. */
void move_run(void *dst, const void *src, int64_t bytes);

/* Two 4-bit elements move as one lane. */
static inline int64_t lane_bytes(cv_dtype dtype) {
#define LANE_BYTES(constant, name, bits) ((bits) + 7) / 8,
    static const uint8_t table[] = {1, CV_DTYPES_(LANE_BYTES)};
    return table[dtype];
}

/* For the tables of routines: 0 to 3. */
static inline int width_of(cv_dtype dtype) { return __builtin_ctzll((uint64_t)lane_bytes(dtype)); }

static inline int64_t lanes_of(cv_dtype dtype) { return REGISTER_BYTES >> width_of(dtype); }

/* The bits of one word of a mask that stand for lanes of this width. */
static inline uint64_t lane_starts(int64_t bytes) {
    static const uint64_t starts[] = {[1] = UINT64_MAX,
                                      [2] = 0x5555555555555555,
                                      [4] = 0x1111111111111111,
                                      [8] = 0x0101010101010101};
    return starts[bytes];
}

static inline uint64_t repeated_lane(uint64_t bits, int64_t bytes) {
    static const uint64_t ones[] = {
        [1] = 0x0101010101010101, [2] = 0x0001000100010001, [4] = 0x0000000100000001, [8] = 1};
    return (bits & UINT64_MAX >> (64 - 8 * bytes)) * ones[bytes];
}

static inline bool mask_is_full(const cv_mask *mask, int64_t bytes) {
    return !mask ||
           !(~(mask->bits[0] & mask->bits[1] & mask->bits[2] & mask->bits[3]) & lane_starts(bytes));
}

static inline uint64_t mask_word(const cv_mask *mask, int64_t i) {
    return mask ? mask->bits[i] : UINT64_MAX;
}

static inline bool mask_has(const cv_mask *mask, int64_t bit) {
    return !mask || (mask->bits[bit / 64] >> bit % 64 & 1);
}

static inline uint64_t mask_follows(const cv_mask *mask) { return mask ? mask->follows_ : 0; }

/* Where the last enabled lane ends, in bytes. */
HOT int64_t enabled_end(const cv_mask *mask, int64_t bytes) {
    for (int64_t i = MASK_WORDS - 1; i >= 0; i--) {
        uint64_t word = mask->bits[i] & lane_starts(bytes);
        if (word) return 64 * i + (63 ^ __builtin_clzll(word)) + bytes;
    }
    return 0;
}

typedef struct BitRun {
    int64_t start, end;
} BitRun;

/* Moves on to the next run of set bits before `end`. */
HOT bool next_bit_run(const uint64_t *bits, int64_t end, BitRun *run) {
    run->start = next_bit(bits, run->end, end, true);
    run->end = next_bit(bits, run->start, end, false);
    return run->start < end;
}

/* A bit for every byte of each enabled lane. */
static inline void enabled_bytes(uint64_t bits[MASK_WORDS], const cv_mask *mask, int64_t bytes) {
    for (int i = 0; i < MASK_WORDS; i++)
        bits[i] = mask ? (mask->bits[i] & lane_starts(bytes)) * ((1U << bytes) - 1) : UINT64_MAX;
}

/* Enabled lanes from `chosen` and the others from `rest`. dst may be either. */
static inline void choose_lanes(const RegisterUnit *unit, uint8_t *dst, const cv_mask *mask,
                                int64_t bytes, const uint8_t *chosen, const uint8_t *rest) {
    uint64_t bits[MASK_WORDS];
    enabled_bytes(bits, mask, bytes);
    unit->routines->blend(dst, bits, chosen, rest);
}

static inline KeptOperation *operation_slot(RegisterUnit *unit, uint64_t op_and_dtype) {
    return &unit->operations[(op_and_dtype + (op_and_dtype >> 29)) % KEPT_OPERATIONS];
}

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline bool is_same_scalar(const KeptScalar *kept, uint64_t op_and_dtype, double value) {
    return kept->value_bits == bits_of_double(value) && kept->op_and_dtype == op_and_dtype;
}

/* ---- Which lanes of a load are used: see used_lanes.c ---- */

void use_first_bytes(RegisterUnit *unit, uint64_t loads, int64_t bytes);
void cut_loads(RegisterUnit *unit, uint64_t loads);

/* The latest access, which has one entry. */
HOT void make_cuttable(RegisterUnit *unit, RegisterAccess *entry) {
    unit->cuttable |= 1ULL << entry->number % 64;
    unit->loads[entry->number % 64] = entry;
}

HOT void use_leading_bytes(RegisterUnit *unit, uint64_t loads, int64_t bytes) {
    if (bytes == REGISTER_BYTES)
        use_all_lanes(unit, loads);
    else if (loads & unit->cuttable)
        use_first_bytes(unit, loads, bytes);
}

HOT void use_lanes(RegisterUnit *unit, uint64_t loads, const cv_mask *mask, int64_t bytes) {
    if (mask_is_full(mask, bytes))
        use_all_lanes(unit, loads);
    else if (loads & unit->cuttable)
        use_leading_bytes(unit, loads, enabled_end(mask, bytes));
}

/* Ends an operation whose whole result is in dst, lane for lane from what it carries. */
HOT void finish_lanes(RegisterUnit *unit, cv_reg *dst, const cv_mask *mask, int64_t bytes,
                      uint64_t follows, uint64_t carries) {
    if (!mask_is_full(mask, bytes)) {
        choose_lanes(unit, dst->bytes, mask, bytes, dst->bytes, zero_lanes.bytes);
        use_lanes(unit, carries, mask, bytes);
        carries = 0;
    }
    dst->follows_ = follows | mask_follows(mask);
    dst->carries_ = carries;
}

/* The even bits of a word, packed; and the low 32 bits, at the even places. */
uint32_t even_bits(uint64_t word);
uint64_t spread_bits(uint32_t bits);

/* ---- Undefined data: see undefined.c ---- */

static inline uint64_t mask_tag(const cv_mask *mask) { return mask ? mask->undefined_.tag : 0; }

/* Whether an operation whose sources have these tags must be followed. If not, dst is defined. */
HOT bool must_follow(const RegisterUnit *unit, uint64_t tags, cv_undefined_ *dst) {
    if (__builtin_expect(tags && unit->tags, false)) return true;
    dst->tag = TAG_DEFINED;
    return false;
}

RARE void follow_operation(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst,
                           const cv_reg *a, const cv_reg *b, const cv_mask *mask, bool merges);
RARE void follow_cast(RegisterUnit *unit, cv_dtype to, cv_reg *dst, cv_dtype from,
                      const cv_reg *src, int64_t slot, const cv_mask *mask);
RARE void follow_reduce(RegisterUnit *unit, cv_reduce_scope scope, cv_dtype dtype, cv_reg *dst,
                        const cv_reg *src, const cv_mask *mask);
RARE void follow_compare(RegisterUnit *unit, cv_dtype dtype, cv_mask *dst, const cv_reg *a,
                         const cv_reg *b, const cv_mask *mask);
RARE void follow_logic(RegisterUnit *unit, cv_vector_op op, cv_mask *dst, const cv_mask *a,
                       const cv_mask *b, const cv_mask *mask);

typedef struct LaneMove {
    enum {
        MOVE_SELECT,
        MOVE_BROADCAST,
        MOVE_INTERLEAVE,
        MOVE_PACK,
        MOVE_PERMUTE,
        MOVE_SQUEEZE
    } kind;
    cv_dtype dtype;
    cv_reg *dst;
    const cv_reg *a, *b;
    const cv_mask *mask;
    cv_reg *second_dst;
    cv_part part;
    bool inverse;
} LaneMove;
RARE void follow_move(RegisterUnit *unit, const LaneMove *move);

typedef struct Transferred {
    enum {
        DID_LOAD,
        DID_LOAD_PAIR,
        DID_LOAD_BLOCKS,
        DID_GATHER,
        DID_GATHER_BLOCKS,
        DID_STORE,
        DID_STORE_PAIR,
        DID_STORE_BLOCKS,
        DID_SCATTER
    } kind;
    const cv_ref *ref;
    const cv_reg *reg;
    int64_t mode; /* or the stride, or the type of the index */
    const cv_mask *mask;
    const cv_reg *second_reg, *index;
} Transferred;
RARE void follow_transfer(RegisterUnit *unit, const Transferred *made);
RARE void reach_tags(RegisterUnit *unit, int32_t buffer_number, bool write, int64_t address,
                     int64_t bytes, int64_t count, int64_t pitch_bytes);

HOT bool is_surely_defined(const RegisterUnit *unit, int64_t address, int64_t end) {
    return !unit->tags || tags_surely_defined(unit->tags, address, end);
}

/* ---- Reaching UB ---- */

typedef struct TransferForm {
    TransferCall call;
    uint32_t mode;
} TransferForm;

/* One load or store. */
typedef struct UbReach {
    const cv_ref *ref;
    int64_t alignment_bytes;
    bool write;
    bool may_overrun; /* a load of more lanes than the kernel may want */
    const void *reg, *second_reg;
    uint64_t follows;
    TransferForm form;
    AccessOrigin *origin; /* set by reach_begin */
} UbReach;

typedef uint64_t __attribute__((may_alias)) RefWord;

HOT OriginKey origin_key(cv_site site, const cv_ref *ref, TransferForm form) {
    _Static_assert(offsetof(cv_ref, offset_bytes) == 2 * sizeof(RefWord), "all that comes before");
    const RefWord *words = (const RefWord *)ref;
    return (OriginKey){site.file, cv_word_(form.mode, (uint32_t)site.line),
                       words[0],  words[1],
                       ref->tile, form.call};
}

/* The line and the buffer are the high halves of their words. */
HOT size_t origin_slot(OriginKey key, const void *reg) {
    uint32_t sum = (uint32_t)((key.mode_and_line + 8 * key.buffer_word) >> 32) +
                   (uint32_t)(uintptr_t)reg * 8 + (uint32_t)key.tile * 0x12345;
    return sum * 0x9E3779B1 >> (32 - ORIGIN_SLOT_BITS);
}

HOT bool origin_is(const AccessOrigin *origin, OriginKey key, const void *reg) {
    const OriginKey *own = &origin->key;
    return !UNLIKELY(own->mode_and_line != key.mode_and_line) && !UNLIKELY(own->call != key.call) &&
           !UNLIKELY(origin->registers[0] != reg) &&
           !UNLIKELY(own->buffer_word != key.buffer_word) &&
           !UNLIKELY(own->type_word != key.type_word) && !UNLIKELY(own->tile != key.tile) &&
           !UNLIKELY(own->file != key.file);
}

/* The newest in the key's slot, which usually is its own. */
HOT AccessOrigin *likely_origin(const RegisterUnit *unit, OriginKey key, const void *reg) {
    return unit->found[origin_slot(key, reg)];
}

/* Checks the reference, and finds or makes its origin. Gives NULL after a fault. The rare paths are
 * given no UbReach, so that the usual ones can keep theirs in registers. */
RARE AccessOrigin *origin_for(RegisterUnit *unit, const cv_ref *ref, bool write, const void *reg,
                              const void *second_reg, TransferForm form);
/* Lets quick.h repeat an access of one run. `lane_bytes` is what a
 * bit of a store's mask stands for, or 0. */
RARE void origin_plan(RegisterUnit *unit, AccessOrigin *origin, bool write, int64_t bytes,
                      int64_t alignment_bytes, int64_t lane_bytes, RegisterMove *move);

/* The same unless that has been done. It also makes the access the unit's latest. */
HOT void origin_keep(RegisterUnit *unit, AccessOrigin *origin, bool write, int64_t bytes,
                     int64_t alignment_bytes, int64_t lane_bytes, RegisterMove *move) {
    if (unit->on_tags) return;
    unit->latest = (Repeatable){origin, unit->log_number};
    if (!origin->runs.count)
        origin_plan(unit, origin, write, bytes, alignment_bytes, lane_bytes, move);
}

/* There must be room for all the runs of one access, of which a lane may make one. */
static inline bool log_is_full(const RegisterUnit *unit) {
    return unit->log_end > unit->log + MOST_LOGGED - REGISTER_BYTES;
}

HOT void make_room_in_log(RegisterUnit *unit) {
    if (log_is_full(unit)) registers_flush(unit, false);
}

HOT bool reach_begin(RegisterUnit *unit, UbReach *reach) {
    const cv_ref *ref = reach->ref;
    const void *second_reg = reach->second_reg ? reach->second_reg : reach->reg;
    make_room_in_log(unit);
    OriginKey key = origin_key(unit->site, ref, reach->form);
    reach->origin = likely_origin(unit, key, reach->reg);
    if (!origin_is(reach->origin, key, reach->reg) || reach->origin->registers[1] != second_reg ||
        too_far(ref->offset_bytes))
        reach->origin = origin_for(unit, ref, reach->write, reach->reg, second_reg, reach->form);
    if (!reach->origin) return false;
    unit->accesses++;
    unit->met_undefined = false;
    return true;
}

HOT void log_runs(RegisterUnit *unit, const UbReach *reach, int64_t address, int64_t bytes,
                  int64_t count, int64_t pitch_bytes) {
    *unit->log_end++ = (RegisterAccess){reach->follows,
                                        (int32_t)address,
                                        unit->accesses,
                                        {reach->origin->runs.origin,
                                         (uint16_t)bytes,
                                         {(uint16_t)(pitch_bytes / BLOCK_BYTES)},
                                         (uint8_t)count,
                                         reach->write}};
}

void registers_declare(RegisterUnit *unit, TransferCall call, bool writes, const Footprint *bytes,
                       const cv_ref *ref, int64_t alignment_bytes, bool loosely_aligned);
/* Shows the machine, at once, an access that is misaligned or outside UB. */
RARE void reach_wrongly(RegisterUnit *unit, TransferCall call, const cv_ref *ref, bool write,
                        int64_t alignment_bytes, int64_t offset_bytes, int64_t bytes, int64_t count,
                        int64_t pitch_bytes);
/* The same for one run whose base is off a block, where that is only a warning. */
RARE void reach_loosely(RegisterUnit *unit, const cv_ref *ref, bool write, int64_t offset_bytes,
                        int64_t bytes);

/* Checks a part of it, and gives that part's address. Several runs must each be one block. */
HOT uint8_t *reach_runs(RegisterUnit *unit, const UbReach *reach, int64_t offset_bytes,
                        int64_t bytes, int64_t count, int64_t pitch_bytes) {
    const cv_ref *ref = reach->ref;
    Memory *ub = unit->ub;
    int64_t address = reach->origin->address + ref->offset_bytes + offset_bytes;
    int64_t end = address + (count - 1) * pitch_bytes + bytes;
    if (address < 0 || end > ub->capacity_bytes)
        reach_wrongly(unit, reach->form.call, ref, reach->write, reach->alignment_bytes,
                      offset_bytes, bytes, count, pitch_bytes);
    if (reach->write && end > ub->stale_bytes) ub->stale_bytes = end;
    if (unit->on_tags || !is_surely_defined(unit, address, end))
        reach_tags(unit, ref->buffer, reach->write, address, bytes, count, pitch_bytes);
    if (unit->on_tags) return ub->bytes + address;
    /* Lanes past the end of the buffer are the kernel's to mask off. */
    int64_t room = reach->origin->bytes - ref->offset_bytes - offset_bytes;
    if (reach->may_overrun && room > 0 && room < end - address) {
        bytes = min64(bytes, room);
        if (pitch_bytes) count = min64(count, ceil_div(room, pitch_bytes));
    }
    if ((ref->offset_bytes & (reach->alignment_bytes - 1)) && unit->is_observed)
        reach_wrongly(unit, reach->form.call, ref, reach->write, reach->alignment_bytes,
                      offset_bytes, bytes, count, pitch_bytes);
    log_runs(unit, reach, address, bytes, count, pitch_bytes);
    return ub->bytes + address;
}

/* A reg_store whose origin has a plan, at a plain offset, of defined data, under a mask that is not
 * full. There must be room for places. */
void reg_store_some_lanes(RegisterUnit *unit, AccessOrigin *origin, int64_t offset_bytes,
                          const cv_reg *src, const cv_mask *mask);

/* Never 0. */
uint64_t registers_hash_log(RegisterUnit *unit);

/* ---- Scattered accesses: see places.c ---- */

HOT bool places_are_full(const RegisterUnit *unit) {
    return unit->place_row_count > MOST_PLACE_ROWS - sizeof(Places) / sizeof(PlaceRow);
}

/* Room for the places of the next access, which must not have begun. */
HOT void make_room_for_places(RegisterUnit *unit) {
    if (places_are_full(unit) && !unit->on_tags) registers_flush(unit, false);
}

HOT Places *next_places(RegisterUnit *unit) {
    return (Places *)(unit->place_rows + unit->place_row_count);
}

/* Logs next_places as one entry. They must lie in the buffer. */
HOT void log_places(RegisterUnit *unit, const UbReach *reach, size_t listed_bytes) {
    AccessOrigin *origin = reach->origin;
    Places *places = next_places(unit);
    places->before = (uint16_t)origin->last_places;
    origin->last_places = (int32_t)unit->place_row_count + 1;
    origin->places_start = (int32_t)min64(origin->places_start, places->start);
    origin->places_end = (int32_t)max64(origin->places_end, places->end);
    log_runs(unit, reach, unit->place_row_count, 0, 0, 0);
    unit->place_row_count +=
        (offsetof(Places, bits) + listed_bytes + sizeof(PlaceRow) - 1) / sizeof(PlaceRow);
}

RARE void reach_tags_of_places(RegisterUnit *unit, AccessOrigin *origin,
                               const RegisterAccess *access);

/* The same, where their bytes may not all be defined. */
HOT void reach_places(RegisterUnit *unit, const UbReach *reach, size_t listed_bytes) {
    const Places *places = next_places(unit);
    const DefinedSpan *known = &reach->origin->defined;
    log_places(unit, reach, listed_bytes);
    if (reach->write) unit->ub->stale_bytes = max64(unit->ub->stale_bytes, places->end);
    if (unit->tags && UNLIKELY(places->start < known->start || places->end > known->end ||
                               known->spoilings != *unit->tags->spoilings))
        reach_tags_of_places(unit, reach->origin, unit->log_end - 1);
}

/* The union of an origin's scattered entries, in the scratch memory, and where it starts and ends
 * in the buffer. */
Stencil places_unite(RegisterUnit *unit, const AccessOrigin *origin, int64_t *start, int64_t *end);

/* ---- Accesses with no pattern ---- */

void registers_declare_stencil(RegisterUnit *unit, const AccessOrigin *origin, bool writes,
                               int64_t start, int64_t end, const Stencil *stencil);
/* Declares the origins whose runs form no series, and marks them. Gives whether there are any. */
bool declare_irregular(RegisterUnit *unit);

/* The bit of the latest access, for the registers that it orders later ones through. */
static inline uint64_t own_bit(const RegisterUnit *unit) { return 1ULL << unit->accesses % 64; }

/* Ends a load. `even_bytes` is 0, or what its one run spreads evenly over the register. */
HOT void finish_load(RegisterUnit *unit, const UbReach *reach, cv_reg *dst, int64_t even_bytes) {
    uint64_t bit = own_bit(unit);
    dst->follows_ = reach->follows | bit;
    dst->carries_ = even_bytes ? bit : 0;
    dst->undefined_.tag = TAG_DEFINED;
    if (!even_bytes || unit->on_tags) return;
    if (unit->partly_used & bit) cut_loads(unit, bit);
    reach->origin->even_bytes = (int32_t)even_bytes;
    make_cuttable(unit, unit->log_end - 1);
}

HOT uint8_t *reach_run(RegisterUnit *unit, const UbReach *reach, int64_t offset_bytes,
                       int64_t bytes) {
    return reach_runs(unit, reach, offset_bytes, bytes, 1, 0);
}

#endif
