/* The codes of findings. */
#ifndef REPORT_CODE_H
#define REPORT_CODE_H

#include "base/text.h"

#include <stdint.h>

/* X(constant, name) */
#define FINDING_CODES(X)                                                                           \
    X(CODE_RACE, "race")                                                                           \
    X(CODE_DEADLOCK, "deadlock")                                                                   \
    X(CODE_FLAG_MISUSE, "flag-misuse")                                                             \
    X(CODE_MISALIGNED, "misaligned")                                                               \
    X(CODE_OUT_OF_BOUNDS, "out-of-bounds")                                                         \
    X(CODE_CAPACITY, "capacity")                                                                   \
    X(CODE_FIELD_RANGE, "field-range")                                                             \
    X(CODE_NO_SUCH_PATH, "no-such-path")                                                           \
    X(CODE_LAYOUT, "layout")                                                                       \
    X(CODE_UNINITIALISED, "uninitialised")                                                         \
    X(CODE_QUEUE_MISUSE, "queue-misuse")                                                           \
    X(CODE_SCALAR_CACHE, "scalar-cache")                                                           \
    X(CODE_LEFTOVER_STATE, "leftover-state")                                                       \
    X(CODE_INVALID_ARGUMENT, "invalid-argument")                                                   \
    X(CODE_LIMIT, "limit")                                                                         \
    X(CODE_UNSUPPORTED, "unsupported")                                                             \
    X(CODE_ASSERTION, "assertion")                                                                 \
    X(CODE_SMALL_SHAPE, "small-shape")                                                             \
    X(CODE_FAILED_CALL, "failed-call")

#define CODE_CONSTANT(constant, name) constant,
typedef enum Code { FINDING_CODES(CODE_CONSTANT) CODE_COUNT } Code;

/* A set of codes. */
typedef uint32_t Codes;
#define CODE_BIT(code) ((Codes)1 << (code))

const char *code_name(Code code);
/* CODE_COUNT if the first `length` bytes name none. */
Code code_named(const char *name, size_t length);
/* All codes, with commas between them. */
void codes_describe(Text *text);

/* Its meaning, a faulty example and the fix. */
void code_explain(Text *text, Code code);

#endif
