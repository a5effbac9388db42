/* What a cv_matmul holds in its private part. */
#ifndef RUNTIME_MATMUL_OBJECT_H
#define RUNTIME_MATMUL_OBJECT_H

#include "runtime/queues.h"

enum { READ_OPERANDS = CV_MATMUL_WORKSPACE };

typedef struct __attribute__((may_alias)) Object {
    cv_matmul_tiling tiling;
    bool has_tiling, transposed[2];
    int32_t share[3], whole[5]; /* m, n, k; and m, n, ka, kb, c's n */
    cv_ref operands[READ_OPERANDS + 1];
    Kept kept[READ_OPERANDS];
    uint64_t serial; /* 0 after a change */

    Product product;
    int64_t next;  /* how many of its tiles have been asked for */
    int64_t index; /* of the tile in L0C, */
    uint64_t tile; /* which has this name; 0 for none */

    /* An asynchronous iteration: */
    bool async;
    Output parked;   /* the next tile in the workspace; no place if it has none */
    int64_t fetched; /* tiles */
    Ticket ticket;   /* of the last of them */

    int64_t waits; /* that asynchronous calls for all tiles still expect */
    Ticket awaited;
} Object;

_Static_assert(sizeof(Object) <= sizeof((cv_matmul *)0)->private_, "it must fit");

static inline Object *object_of(cv_matmul *mm) { return (Object *)mm->private_; }

/* One call on an object. */
typedef struct Call {
    Runtime *runtime;
    Core *core;
    cv_site site;
    cv_matmul *mm;
    Object *object;
    Client *client; /* NULL on a cube core */
} Call;

_Noreturn void call_fail(const Call *call, Code code, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Fails if the object omits this part, which is the call `name`, because of `setting`. */
void call_need_part(const Call *call, unsigned part, const char *name, const char *setting);
/* Checks the settings and makes object->product from them. Operands in UB go out to GM. */
void call_make_product(const Call *call);
/* The request with this number reads the operands. */
void call_note_reads(const Call *call, uint64_t request);
/* Checks a place for the results of object->product. */
Output call_make_output(const Call *call, const cv_matmul_call *given);

#endif
