/* libascendcl: the vendor's runtime calls, over the engine's device. It is a library of its own, so
 * that the engine has no name that could clash with a real toolkit in the same process. */
#ifndef ACL_INTERNAL_H
#define ACL_INTERNAL_H

#include "base/text.h"
#include "base/vec.h"

#include <acl/acl.h>
#include <acl/cubevec_private.h>

/* ---- Failures ---- */

/* Prints "cubevec: CALL: ...", keeps it for aclGetRecentErrMsg, and gives the code. */
aclError acl_fail(const char *call, aclError code, const char *format, ...) PRINTF_LIKE(3, 4);

/* The message of this thread's latest failure, without the name of the call. */
const char *acl_reason(void);

#define RETURN_IF_FAILED(result)                                                                   \
    do {                                                                                           \
        aclError failure = (result);                                                               \
        if (failure) return failure;                                                               \
    } while (0)

#define RETURN_IF_NULL(call, pointer)                                                              \
    do {                                                                                           \
        if (!(pointer)) return acl_null(call, #pointer);                                           \
    } while (0)

aclError acl_null(const char *call, const char *name);
aclError acl_no_memory(const char *call);

/* ---- Handles ----
 * A handle is a number that is never used twice, so a stale one is always recognised. */

typedef enum Kind { CONTEXT, STREAM, EVENT, BINARY, FUNCTION, ARGUMENTS, PARAMETER } Kind;

typedef struct Object {
    void *handle;
    Kind kind;
    void *owner;                 /* the handle whose end is also this one's; may be NULL */
    void *data;                  /* of a binary, a function or a parameter */
    void (*release)(void *data); /* may be NULL */
    int64_t number;              /* an event's time, a parameter's size, a list's state */
} Object;

/* All of the library's state is under one lock, which a thread may take again. */
void acl_lock(void);
/* Gives its argument, so that a call can end with `return acl_unlock(...)`. */
aclError acl_unlock(aclError result);

/* Releases the data if it fails. */
aclError object_new(const char *call, Object object, void **handle);
/* Gives a copy. `object` may be NULL. */
aclError object_get(const char *call, Kind kind, void *handle, Object *object);
aclError object_set_number(const char *call, Kind kind, void *handle, int64_t number);
/* Together with all that it owns. */
aclError object_end(const char *call, Kind kind, void *handle);
bool object_lives(void *handle);
/* Copies what the owner holds, oldest first, as far as there is room; gives how many it holds. */
size_t objects_of(void *owner, Object *objects, size_t room);

/* ---- The device ---- */

/* `context` may be NULL. */
aclError current_context(const char *call, aclrtContext *context);
/* NULL is the context's own stream. */
aclError check_stream(const char *call, aclrtStream stream);

size_t host_memory_bytes(void);

/* What aclInit's file asks for; -1 where it does not. */
typedef struct Configuration {
    int64_t core_stack_bytes, thread_stack_bytes;
} Configuration;

/* The path may be NULL or empty. */
aclError read_configuration(const char *path, Configuration *given);

#endif
