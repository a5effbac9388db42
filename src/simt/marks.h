/* What `cubevec cc` leaves in a program's code, for the engine to read when it runs. */
#ifndef SIMT_MARKS_H
#define SIMT_MARKS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* ---- The variables that kernels may use ----
 * Each object has an ELF note with this name. It holds a 32-bit offset to an array of
 * MarkedVariable, which ends with a null `start`. */
#define GLOBALS_NOTE "cubevec"

/* Of the last two the device has only a copy, with the initial value. So a kernel may read one for
 * as long as the host has left it so. */
typedef enum { VARIABLE_OWN, VARIABLE_CONSTANT, VARIABLE_PRESET, VARIABLE_ZEROED } VariableKind;

typedef struct MarkedVariable {
    uint8_t *start;
    uint64_t bytes, kind;
    const char *name;
    const void *initial; /* only for VARIABLE_PRESET */
} MarkedVariable;

/* ---- The line of a call ----
 * The instruction after the call does nothing, and ends with a 32-bit offset from its own end to a
 * cv_site. So the line of an access in a library's function can be found from a backtrace, and
 * costs nothing until then. */
#if defined(__x86_64__)
#define CALL_MARK "\x0f\x1f\x05" /* nopl offset(%rip) */
#else
#define CALL_MARK "\x03\x00\x00\x14site" /* a branch over a word and the offset */
#endif
enum { CALL_MARK_BYTES = sizeof CALL_MARK - 1 };

static inline const void *past_offset(const uint8_t *at) {
    int32_t offset;
    memcpy(&offset, at, sizeof offset);
    return at + sizeof offset + offset;
}

/* The cv_site of the call that returns to this address, or NULL. */
static inline const void *marked_site(const void *return_address) {
    const uint8_t *code = return_address;
    for (size_t i = 0; i < CALL_MARK_BYTES; i++)
        if (code[i] != (uint8_t)CALL_MARK[i]) return NULL;
    return past_offset(code + CALL_MARK_BYTES);
}

#endif
