/* What the files of the instruction families share. */
#ifndef ISA_FAMILY_H
#define ISA_FAMILY_H

#include "base/math.h"
#include "isa/cost.h"

/* Rows of a field table. The file defines FIELDS as its struct. */
/* clang-format off */
#define OPERAND(member) {#member, offsetof(FIELDS, member), FIELD_OPERAND, 0}
#define OPTIONAL_OPERAND(member) {#member, offsetof(FIELDS, member), FIELD_OPTIONAL_OPERAND, 0}
#define COUNT(member, limit) {#member, offsetof(FIELDS, member), FIELD_COUNT, LIMIT_##limit}
#define CHOICE(member, last) {#member, offsetof(FIELDS, member), FIELD_CHOICE, last}
#define SWITCH(member) {#member, offsetof(FIELDS, member), FIELD_SWITCH, 0}
#define NUMBER(member) {#member, offsetof(FIELDS, member), FIELD_NUMBER, 0}
#define INTEGER(member) {#member, offsetof(FIELDS, member), FIELD_INTEGER, 0}
#define EXTENT                                                                                     \
    {"extent", offsetof(FIELDS, extent.n), FIELD_COUNT, LIMIT_32_BITS},                            \
    {"counted", offsetof(FIELDS, extent.counted), FIELD_SWITCH, 0}
#define END_OF_FIELDS {NULL, 0, FIELD_SWITCH, 0}
/* clang-format on */

/* Ends a file that has defined FIELDS, `fields`, `decode`, `footprint` and `effect`. */
#define FAMILY(name, traits, follow, cost)                                                         \
    const Family family_##name = {#name,     sizeof(FIELDS), fields, traits, decode,               \
                                  footprint, effect,         follow, cost}

/* Operands by their usual places. */
enum { DST, SRC };

enum { BLOCK_BITS = 8 * BLOCK_BYTES };

#define DTYPES_16_BIT (DTYPE(CV_HALF) | DTYPE(CV_BF16) | DTYPE(CV_INT16) | DTYPE(CV_UINT16))
#define DTYPES_32_BIT (DTYPE(CV_FLOAT) | DTYPE(CV_INT32) | DTYPE(CV_UINT32))
#define DTYPES_8_BIT (DTYPE(CV_INT8) | DTYPE(CV_UINT8) | FP8_DTYPES | DTYPE(CV_E8M0))
#define FRACTAL_DTYPES (FP4_DTYPES | DTYPES_8_BIT | DTYPES_16_BIT | DTYPES_32_BIT)
#define HALF_OR_FLOAT (DTYPE(CV_HALF) | DTYPE(CV_FLOAT))

/* ---- For decoding. Each gives false after it has set the fault. ---- */

bool refuse(Decoder *decoder, Code code, const char *format, ...) PRINTF_LIKE(3, 4);
bool refuse_range(Decoder *decoder, const char *role, const char *field, int64_t value,
                  int64_t lowest, int64_t highest);
/* For a field that only some chips have. */
bool need_feature(Decoder *decoder, bool used, bool present, const char *field);
bool need_multiple_of(Decoder *decoder, const char *what, const char *field, int64_t value,
                      int64_t unit);
/* For a product of wide fields, which could overflow as a count of bytes. */
bool need_near(Decoder *decoder, int64_t distance);
/* Leaves a warning, and gives true: the instruction still runs. */
bool doubt(Decoder *decoder, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);
bool refuse_side(Decoder *decoder, Side side);
bool refuse_memory(Decoder *decoder, const Operand *operand, cv_memory memory);
bool need_dtype(Decoder *decoder, const Operand *operand, Dtypes allowed);
bool refuse_same_dtype(Decoder *decoder, const Operand *a, const Operand *b);
/* Rounds the instruction's scalar to the type, into scalar_bits. */
bool take_scalar(Decoder *decoder, cv_dtype dtype, double value);
/* The same for a field that nothing else reads, and on whose value no choice or rule depends. A
 * line may then come again with another value, and is not decoded again. That holds only for a
 * family that takes one: with a second, any new value is decoded. */
bool take_free_scalar(Decoder *decoder, cv_dtype dtype, const double *field);
bool take_unit_flag(Decoder *decoder, cv_unit_flag unit_flag);
/* Finds the path from `src` to operand DST, and with it the pipe and whether stores are atomic. */
bool take_path(Decoder *decoder, Transfer transfer, const Operand *src);

/* Points a cube core's operand in UB at that vector core's. Call it after take_path. */
bool take_sub_block(Decoder *decoder, Operand *operand, int64_t sub_block);

/* Resolves the scales that belong to an operand in L0A or L0B. */
bool take_scales(Decoder *decoder, Operand *scales, const cv_ref *data, const char *role);

static inline bool need_range(Decoder *decoder, const char *role, const char *field, int64_t value,
                              int64_t lowest, int64_t highest) {
    return (value >= lowest && value <= highest) ||
           refuse_range(decoder, role, field, value, lowest, highest);
}

static inline bool need_side(Decoder *decoder, Side side) {
    return decoder->state->side == side || refuse_side(decoder, side);
}

static inline bool need_memory(Decoder *decoder, const Operand *operand, cv_memory memory) {
    return operand->memory == memory || refuse_memory(decoder, operand, memory);
}

static inline bool need_same_dtype(Decoder *decoder, const Operand *a, const Operand *b) {
    return a->dtype == b->dtype || refuse_same_dtype(decoder, a, b);
}

/* ---- For footprints ---- */

/* Lists a run of bytes at an offset from the operand, for the caller to repeat. */
static inline Footprint *add_access(AccessList *list, const Operand *operand, AccessKind kind,
                                    int64_t offset_bytes, int64_t bytes) {
    Access *access = &list->items[list->count++];
    access->operand = operand;
    access->kind = kind;
    access->padding_bytes = 0;
    access->lines = (TileLines){0};
    footprint_init(&access->bytes, operand->offset_bytes + offset_bytes, bytes);
    return &access->bytes;
}

/* Lists `count` runs that start `pitch_bytes` apart. */
static inline Footprint *add_runs(AccessList *list, const Operand *operand, AccessKind kind,
                                  int64_t bytes, int64_t count, int64_t pitch_bytes) {
    Footprint *footprint = add_access(list, operand, kind, 0, bytes);
    footprint_repeat(footprint, count, pitch_bytes);
    return footprint;
}

/* Says how the accesses that have been listed for this operand take it to be laid out. */
static inline void set_lines(AccessList *list, const Operand *operand, TileLines lines) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i].operand == operand) list->items[i].lines = lines;
}

static inline AccessKind store_kind(const Work *work) {
    return (AccessKind)(ACCESS_WRITE + work->atomic);
}

static inline uint8_t *host_address(uintptr_t host, int64_t offset_bytes) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the offset is not checked yet */
    return (uint8_t *)(host + (uintptr_t)offset_bytes);
}

/* ---- For effects ---- */

/* Stores to operand DST, which may be in GM, at an offset from it. */
void store_bytes(const Work *work, Executor *executor, int64_t offset_bytes, const uint8_t *values,
                 int64_t bytes);

/* Copies from operand SRC, which may be in GM, to another memory. */
void load_bytes(const Work *work, Executor *executor, uint8_t *to, const uint8_t *from,
                int64_t bytes);

/* Has the coming Mmads fetch the runs that this line will probably reach next in that operand. */
static inline void foresee_operand(const Work *work, Executor *executor, int number,
                                   int64_t run_bytes, int64_t count, int64_t pitch_bytes) {
    const Operand *operand = &work->operands[number];
    if (operand->memory == CV_GM)
        foresee_runs(&executor->foresight, work->site.line, operand->buffer,
                     (HostRuns){(uintptr_t)operand->stream.at, run_bytes, count, pitch_bytes});
}

/* Declares a run of bytes that depends on data. If it gives false, the effect must return. */
static inline bool touch_run(Executor *executor, const Operand *operand, AccessKind kind,
                             int64_t offset_bytes, int64_t bytes) {
    Access access = {.operand = operand, .kind = kind};
    footprint_init(&access.bytes, operand->offset_bytes + offset_bytes, bytes);
    return executor->touch(executor, &access);
}

/* Repeats one element over `bytes`, a multiple of its size. */
void fill_elements(uint8_t *to, int64_t bytes, cv_dtype dtype, uint64_t bits);

/* memmove, for runs that may be long. */
void move_bytes(const Compute *compute, uint8_t *to, const uint8_t *from, int64_t bytes);

#endif
