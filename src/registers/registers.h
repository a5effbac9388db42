/* The register vector unit of a5, which runs inside a call instruction.
 *
 * Each function here is the call of the same name in cubevec/registers.h, with the unit in front.
 * One that cannot be carried out leaves a fault in the unit, and marks it as failed.
 *
 *   arithmetic.c  cast.c  reduce.c  shuffle.c  masks.c   between registers
 *   transfer.c  indexed.c                                to and from UB
 *   reach.c                                              checks those accesses, and merges them
 */
#ifndef REGISTERS_REGISTERS_H
#define REGISTERS_REGISTERS_H

#include "isa/isa.h"

/* One run of bytes of UB, or of whole blocks at a stride. */
typedef struct RegisterAccess {
    cv_site site;
    const Buffer *buffer;
    int64_t address, bytes;
    int64_t count, pitch_bytes;
    bool write;
    const void *registers[2]; /* that it fills or stores; the same twice if there is one */
    uint32_t number;          /* of the load or store that it is a part of, from 1 */
    /* A tag that passes from a load to its register, through all that is computed from that, and on
     * to the accesses that use the result. An observer may add bits. */
    uint64_t *follows;
} RegisterAccess;

/* The accesses of one line to one buffer: evenly spaced runs, and then one that can still grow. */
typedef struct Series {
    cv_site site;
    cv_ref ref; /* a misaligned one, if there was any */
    int64_t alignment_bytes;
    bool write;
    Stride blocks; /* that each run is repeated along */
    int64_t start, bytes;
    Stride runs;
    int64_t open_start, open_end;
} Series;

enum { MOST_SERIES = 64 };
struct Core;

typedef struct RegisterUnit {
    const Compute *compute;
    const RegisterRoutines *routines;
    const CoreState *state;
    cv_site site;
    Fault *fault;
    bool failed;
    uint32_t accesses;
    /* Shows an access to the machine, which stops the core if it cannot be made. */
    void (*declare)(struct RegisterUnit *unit, cv_site site, const Access *access);
    void (*observe)(struct Core *core, int slot,
                    const RegisterAccess *access); /* NULL with no checks */
    int observer_slot;
    void (*observe_barrier)(struct RegisterUnit *unit, cv_accesses earlier, cv_accesses later);
    struct Core *machine_core;
    uint64_t open_series; /* a bit for each that is in use */
    Series series[MOST_SERIES];
} RegisterUnit;

/* Declares the accesses that are still being merged. */
void registers_flush(RegisterUnit *unit);

/* An operation's scalar as a value of the type. Gives false after a fault. */
bool reg_take_scalar(RegisterUnit *unit, cv_dtype dtype, double value, uint64_t *bits);

void reg_compute(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst, const cv_reg *a,
                 const cv_reg *b, const cv_mask *mask, unsigned options);
void reg_scalar(RegisterUnit *unit, cv_vector_op op, cv_dtype dtype, cv_reg *dst, const cv_reg *a,
                uint64_t bits, const cv_mask *mask, unsigned options);
void reg_arange(RegisterUnit *unit, cv_dtype dtype, cv_reg *dst, double start, bool falling);
void reg_cast(RegisterUnit *unit, cv_dtype to, cv_reg *dst, cv_dtype from, const cv_reg *src,
              int64_t slot, cv_round round, cv_overflow overflow, const cv_mask *mask);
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
void reg_barrier(RegisterUnit *unit, cv_accesses earlier, cv_accesses later);

#endif
