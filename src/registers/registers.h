/* The register vector unit of a5, which runs inside a call instruction.
 *
 * Each function here is the call of the same name in cubevec/registers.h, with the unit in front.
 * One that cannot be carried out leaves a fault in the unit, and marks it as failed.
 *
 *   arithmetic.c  cast.c  reduce.c  shuffle.c  masks.c   between registers
 *   transfer.c  indexed.c                                to and from UB
 *   reach.c  used_lanes.c  places.c                      check and log those accesses: see log.h
 *   merge.c  irregular.c  hash.c                         show them to the machine
 *   quick.h                                              repeats what has been checked before
 *   undefined.c                                          follows data that was never written
 */
#ifndef REGISTERS_REGISTERS_H
#define REGISTERS_REGISTERS_H

#include "isa/isa.h"
#include "registers/log.h"
#include "state/sources.h"
#include "state/stencil.h"

enum { MOST_LOGGED = 4096, MOST_PLACE_ROWS = 1 << 14, MOST_MERGED = 24, MOST_SUMMARIES = 32 };
enum {
    ORIGIN_SLOT_BITS = 10,
    KEPT_LOGS = 8,
    KEPT_OPERATIONS = 64,
    KEPT_SCALARS = 8,
    KEPT_CASTS = 32
};

typedef struct Merged {
    uint16_t origin; /* of its first access */
    bool writes;
    Footprint bytes;
} Merged;

typedef struct MergedLog {
    int count;
    Merged merged[MOST_MERGED];
} MergedLog;

/* One sum counts the operations in its low half, and the slow ones among them in its high half. */
#define WEIGHT_PLAIN ((uint64_t)1)

static inline uint64_t op_weight(cv_vector_op op) {
    return WEIGHT_PLAIN + ((uint64_t)vector_op_is_slow(op) << 32);
}

/* Whether the chip's instruction can keep its disabled lanes. */
static inline bool op_merges(cv_vector_op op) {
    return op == CV_MOVE || op == CV_ADD || op == CV_MAX || op == CV_MIN;
}

/* See hash.c. */
typedef struct KeptLog {
    uint64_t of_origins, of_entries;
    size_t bytes;
} KeptLog;

/* An operation with no options that has been checked. */
typedef struct KeptOperation {
    uint64_t op_and_dtype;
    RegisterRoutine *routine;
    uint64_t weight, lane_starts;
    bool is_binary, reads_dst;
} __attribute__((aligned(64))) KeptOperation;

/* A scalar that a line has used, and a register of it once the line has used it twice. */
typedef struct KeptScalar {
    uint64_t op_and_dtype;
    uint64_t value_bits; /* of the double */
    bool is_filled;
    cv_reg reg;
} KeptScalar;

/* A cast that has been checked. */
typedef struct KeptCast {
    Conversion how;
    int64_t slot;
    RegisterRoutine *routine; /* NULL if there is no shortcut */
    RegisterMove *first_slot; /* picks or spreads that one, if it is meant */
    int64_t narrow_bytes, wide_bytes, lanes;
    bool is_made, widens;
} KeptCast;

/* A reg_load or a reg_store that has succeeded, to be made again elsewhere in its buffer. */
typedef struct Repeatable {
    AccessOrigin *origin;
    uint64_t log_number; /* it lasts as long as that log */
} Repeatable;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the members are in order of use */
typedef struct RegisterUnit {
    const RegisterRoutines *routines;
    uint8_t *ub_bytes;
    const uint8_t *block_states; /* of UB's tags; if there are none, any bytes */
    uint64_t weight;             /* of the function's operations so far */
    RegisterAccess *log_end;
    uint32_t accesses;
    /* By the bits of used_lanes.c: the loads that nothing has used whole, and those used in part.
     */
    uint64_t cuttable, partly_used;
    RegisterAccess *loads[64];
    uint16_t used_bytes[64]; /* of the register */

    const Compute *compute;
    const CoreState *state;
    Memory *ub;
    cv_site site;
    Fault *fault;
    bool failed;
    bool is_observed; /* something wants its accesses */
    bool flushed;     /* since the function began */
    Tags *tags;       /* of UB; NULL if undefined data is not followed */
    Stage stage;
    Tag unwritten; /* the source of the latest unwritten bytes that were loaded */
    bool met_undefined, on_tags;
    uint8_t *scratch; /* MATMUL_SCRATCH_BYTES */
    /* Shows an access to the machine, which stops the core if it cannot be made. With a stencil,
     * the access is its span. */
    void (*declare)(struct RegisterUnit *unit, cv_site site, const Access *access,
                    const Stencil *stencil);
    void (*observe)(struct RegisterUnit *unit, const RegisterLog *log);
    void *machine_core;

    uint64_t log_number; /* from 1 */
    uint32_t origin_count, place_row_count;
    Repeatable latest;                          /* the latest reg_load or reg_store */
    AccessOrigin *found[1 << ORIGIN_SLOT_BITS]; /* the first of each chain */
    AccessOrigin no_origin;                     /* ends each, and serves for accesses to the tags */
    KeptOperation operations[KEPT_OPERATIONS];
    KeptScalar scalars[KEPT_SCALARS];
    KeptCast casts[KEPT_CASTS];
    KeptLog kept_logs[KEPT_LOGS];
    size_t logs_kept, summaries_made;
    uint64_t summary_hashes[MOST_SUMMARIES];

    /* These are written before they are read. */
    RegisterAccess log[MOST_LOGGED];
    AccessOrigin origins[MOST_LOGGED];
    PlaceRow place_rows[MOST_PLACE_ROWS];
    RegisterAccess kept_entries[KEPT_LOGS][MOST_LOGGED];
    MergedLog summaries[MOST_SUMMARIES];
} RegisterUnit;

/* NULL if there is no memory. `free` takes it. */
RegisterUnit *registers_new(void);
/* Starts a new log. */
void registers_forget(RegisterUnit *unit);
/* Hands on the logged accesses, and does that. */
void registers_flush(RegisterUnit *unit, bool ends_function);

/* The routines that do a whole operation with no mask and no options; NULL where there is none. A
 * caller that repeats an operation may look one up once, and run it with reg_run_routine. */
static inline RegisterRoutine *reg_arithmetic_routine(const RegisterRoutines *routines,
                                                      cv_vector_op op, cv_dtype dtype) {
    return routines->flushing[dtype][op] ? routines->flushing[dtype][op]
                                         : routines->arithmetic[dtype][op];
}

static inline RegisterRoutine *reg_cast_routine(const RegisterRoutines *routines, cv_dtype to,
                                                cv_dtype from, int64_t slot, cv_round round,
                                                cv_overflow overflow) {
    return !slot && round == CV_ROUND_EVEN && overflow == CV_OVERFLOW_DEFAULT
               ? routines->casts[to][from]
               : NULL;
}

static inline RegisterRoutine *reg_reduce_routine(const RegisterRoutines *routines, cv_reduce_op op,
                                                  cv_reduce_scope scope, cv_dtype dtype) {
    return routines->reduce[dtype][scope][op];
}

static inline RegisterRoutine *reg_broadcast_routine(const RegisterRoutines *routines,
                                                     cv_dtype dtype, cv_part part) {
    return dtype_bits(dtype) == 32 && part == CV_PART_LOW ? routines->broadcast_word : NULL;
}

/* For an operation that does not read dst. Before a reduction, call use_all_lanes. It leaves
 * `undefined_` alone. */
static inline void reg_run_routine(RegisterRoutine *routine, cv_reg *dst, const cv_reg *a,
                                   const cv_reg *b) {
    uint64_t follows = a->follows_ | b->follows_;
    uint64_t carries = a->carries_ | b->carries_;
    dst->follows_ = follows;
    dst->carries_ = carries;
    routine(dst->bytes, a->bytes, b->bytes);
}

/* All lanes of these loads, a register's `carries_`, can reach a result. */
static inline void use_all_lanes(RegisterUnit *unit, uint64_t loads) { unit->cuttable &= ~loads; }

static inline bool op_shifts(cv_vector_op op) {
    return op == CV_SHIFT_LEFT || op == CV_SHIFT_RIGHT;
}

/* The type of an operation's scalar. A shift's count need not fit in a lane. */
static inline cv_dtype reg_scalar_dtype(cv_vector_op op, cv_dtype dtype) {
    return op_shifts(op) ? CV_INT64 : dtype;
}

/* An operation's scalar as a value of the type. Gives false after a fault. */
bool reg_take_scalar(RegisterUnit *unit, cv_dtype dtype, double value, uint64_t *bits);

/* After an operation has taken the scalar as those bits, for kept_scalar. */
void reg_keep_scalar(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, double value,
                     uint64_t bits);

void reg_compute(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst, const cv_reg *a,
                 const cv_reg *b, const cv_mask *mask, unsigned options);
void reg_scalar(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst, const cv_reg *a,
                uint64_t bits, const cv_mask *mask, unsigned options);
void reg_arange(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, uint64_t start_bits, bool falling);
void reg_cast(RegisterUnit *unit, cv_dtype to, cv_reg *dst, cv_dtype from, const cv_reg *src,
              int64_t slot, cv_round round, cv_overflow overflow, const cv_mask *mask);
void reg_exp_sub_halves(RegisterUnit *unit, cv_reg *dst, const cv_reg *a, const cv_reg *b,
                        int64_t slot, const cv_mask *mask);
void reg_reduce(RegisterUnit *unit, cv_reduce_op op, cv_reduce_scope scope, cv_dtype dtype,
                cv_reg *dst, const cv_reg *src, const cv_mask *mask);

void reg_select(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_reg *a, const cv_reg *b,
                const cv_mask *mask);
void reg_broadcast(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_reg *src, cv_part part,
                   const cv_mask *mask);
void reg_interleave(RegisterUnit *unit, bool inverse, cv_dtype dtype, cv_reg *dst0, cv_reg *dst1,
                    const cv_reg *a, const cv_reg *b);
void reg_pack(RegisterUnit *unit, bool inverse, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
              cv_part part);
void reg_permute(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                 const cv_reg *index);
void reg_carry(RegisterUnit *unit, bool subtract, cv_mask *carry, cv_reg *dst, const cv_reg *src0,
               const cv_reg *src1, const cv_mask *carry_in, const cv_mask *mask);
void reg_mul_whole(RegisterUnit *unit, cv_dtype dtype, cv_reg *low, cv_reg *high,
                   const cv_reg *src0, const cv_reg *src1, const cv_mask *mask);
void reg_histogram(RegisterUnit *unit, bool cumulative, cv_part part, cv_reg *dst,
                   const cv_reg *src, const cv_mask *mask);
void reg_count_before(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_mask *mask);
int64_t reg_squeeze(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, const cv_reg *src,
                    const cv_mask *mask);

void reg_compare(RegisterUnit *unit, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                 const cv_reg *a, const cv_reg *b, const cv_mask *mask);
void reg_compare_scalar(RegisterUnit *unit, cv_relation relation, cv_dtype dtype, cv_mask *dst,
                        const cv_reg *a, uint64_t bits, const cv_mask *mask);
int64_t mask_first(RegisterUnit *unit, cv_dtype dtype, cv_mask *dst, int64_t count);
void mask_every(RegisterUnit *unit, cv_dtype dtype, cv_mask *dst, int64_t step);
void mask_logic(RegisterUnit *unit, cv_vector_op op, cv_mask *dst, const cv_mask *a,
                const cv_mask *b, const cv_mask *mask);
void mask_select(RegisterUnit *unit, cv_mask *dst, const cv_mask *a, const cv_mask *b,
                 const cv_mask *mask);
void mask_interleave(RegisterUnit *unit, bool inverse, cv_dtype dtype, cv_mask *dst0, cv_mask *dst1,
                     const cv_mask *a, const cv_mask *b);
void mask_pack(RegisterUnit *unit, bool inverse, cv_mask *dst, const cv_mask *src, cv_part part);

/* What a valid mode moves, with no mask. */
int64_t reg_load_bytes(cv_load_mode mode, cv_dtype dtype);
int64_t reg_store_bytes(cv_store_mode mode, cv_dtype dtype);

void reg_load(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, cv_load_mode mode);
void reg_store(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src, cv_store_mode mode,
               const cv_mask *mask);
void reg_load_pair(RegisterUnit *unit, cv_reg *dst0, cv_reg *dst1, const cv_ref *src);
void reg_store_pair(RegisterUnit *unit, const cv_ref *dst, const cv_reg *a, const cv_reg *b);
void reg_load_blocks(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, int64_t stride_blocks,
                     const cv_mask *mask);
void reg_store_blocks(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src,
                      int64_t stride_blocks, const cv_mask *mask);
void reg_store_unaligned(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src, int64_t elements,
                         cv_staged *staged);
void reg_store_rest(RegisterUnit *unit, const cv_ref *end, cv_staged *staged);
void mask_load(RegisterUnit *unit, cv_mask *dst, const cv_ref *src, cv_load_mode mode);
void mask_store(RegisterUnit *unit, const cv_ref *dst, const cv_mask *src, cv_store_mode mode);
void reg_gather(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, cv_dtype index_dtype,
                const cv_reg *index, const cv_mask *mask);
void reg_scatter(RegisterUnit *unit, const cv_ref *dst, const cv_reg *src, cv_dtype index_dtype,
                 const cv_reg *index, const cv_mask *mask);
void reg_gather_blocks(RegisterUnit *unit, cv_reg *dst, const cv_ref *src, const cv_reg *offsets,
                       const cv_mask *mask);
/* Marks a register that nothing has written, and that `site` is the first to read. */
void reg_undefine(RegisterUnit *unit, cv_reg *reg, cv_site site);
void reg_barrier(RegisterUnit *unit, cv_accesses earlier, cv_accesses later);

#endif
