/* Scalar loads and stores. */
#include "interpret/frame.h"
#include "machine/scalar_quick.h"
#include "numeric/real.h"

static __attribute__((noinline)) void run_any_access(const Frame *frame,
                                                     const Statement *statement) {
    cv_ref at = resolve_place(frame, statement->place);
    Cell *cell = &frame->cells[statement->r[0]];
    bool real = dtype_is_real(at.dtype);
    bool stores = statement->kind == DO_STORE;
    ScalarMode mode = (stores ? SCALAR_WRITES : SCALAR_READS) | (real ? SCALAR_IS_REAL : 0);
    uint64_t bits = core_scalar(frame->core, statement->site, &at, mode,
                                real ? float_bits((float)cell->real) : (uint64_t)cell->whole);
    if (!stores) *cell = real ? (Cell){.real = bits_float((uint32_t)bits)} : (Cell){(int64_t)bits};
}

/* For elements of 4 bytes. False if it needs run_any_access. */
static inline __attribute__((always_inline)) bool
run_word_access(const Frame *frame, const Statement *statement, cv_dtype dtype, bool stores) {
    const Place *place = statement->place;
    if (place->block_stride) return false;
    bool real = dtype == CV_FLOAT;
    cv_ref buffer = place_at(frame, place, 0);
    Permit *permit =
        permit_for(frame->core, statement->site, &buffer, dtype,
                   (stores ? SCALAR_WRITES : SCALAR_READS) | (real ? SCALAR_IS_REAL : 0));
    if (!permit) return false;
    int64_t offset = frame->cells[place->offset_bytes].whole;
    Cell *cell = &frame->cells[statement->r[0]];
    if (stores)
        return permit_store(frame->core, permit, offset, 4,
                            real ? float_bits((float)cell->real) : (uint64_t)cell->whole);
    uint64_t bits;
    if (!permit_load(frame->core, permit, offset, 4, &bits)) return false;
    *cell = real ? (Cell){.real = bits_float((uint32_t)bits)} : (Cell){(int32_t)bits};
    return true;
}

void run_access(const Frame *frame, const Statement *statement) {
    cv_dtype dtype = statement->place->dtype;
    bool is_done = false;
    if (dtype == CV_FLOAT || dtype == CV_INT32)
        is_done = statement->kind == DO_STORE ? run_word_access(frame, statement, dtype, true)
                                              : run_word_access(frame, statement, dtype, false);
    if (!is_done) run_any_access(frame, statement);
}
