/* libascendcl: the vendor's runtime calls, over the engine's device. It is a library of its own, so
 * that the engine has no name that could clash with a real toolkit in the same process. */
#ifndef ACL_INTERNAL_H
#define ACL_INTERNAL_H

#include "base/text.h"
#include "base/vec.h"

#define CUBEVEC_NO_ACL_SITES
#include <acl/acl.h>
#include <acl/cubevec_private.h>
#include <cubevec/streams.h>

/* ---- Calls ---- */

/* Opens each call. Until it returns, it has the one lock of the library's state, which comes before
 * the engine's, and failures are told under its name and line. */
#define ACL_CALL() ACL_CALL_AS(acl_call_named(__func__))
#define ACL_CALL_AS(call)                                                                          \
    __attribute__((cleanup(acl_leave), unused)) cv_host_call_ outer_call = acl_enter(call)

/* With the line that the header's macro has noted, if the program came through that. */
cv_host_call_ acl_call_named(const char *name);
cv_host_call_ acl_enter(cv_host_call_ call);
void acl_leave(const cv_host_call_ *outer);
/* The one that this thread is in. */
cv_host_call_ acl_call(void);

/* ---- Failures ----
 * Each of these keeps its message for aclGetRecentErrMsg, and gives the code. */

/* The program's mistake, which is an error finding. */
aclError acl_fail(aclError code, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);
/* One that working programs also make, which is a warning. The code may be ACL_SUCCESS. */
aclError acl_warn(aclError code, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);
/* What a card does and cubevec does not. */
aclError acl_unsupported(const char *hint, const char *message);
/* No mistake in this call. It is printed, since most programs print only the code. */
aclError acl_tell(aclError code, const char *format, ...) PRINTF_LIKE(2, 3);
/* The answer to a question that a program may well ask, which is not even printed. */
aclError acl_answer(aclError code, const char *message);
/* ACL_SUCCESS for CV_GRANTED_. */
aclError acl_refused(cv_refusal_ refusal);

#define RETURN_IF_FAILED(result)                                                                   \
    do {                                                                                           \
        aclError failure = (result);                                                               \
        if (failure) return failure;                                                               \
    } while (0)

#define RETURN_IF_NULL(pointer)                                                                    \
    do {                                                                                           \
        if (!(pointer)) return acl_null(#pointer);                                                 \
    } while (0)

aclError acl_null(const char *name);
aclError acl_no_memory(void);

/* ---- Handles ----
 * A handle is a number that is never used twice, so a stale one is always recognised. */

typedef enum Kind { CONTEXT, STREAM, EVENT, GRAPH, BINARY, FUNCTION, ARGUMENTS, PARAMETER } Kind;

typedef struct Object {
    void *handle;
    Kind kind;
    void *owner;                 /* the handle whose end is also this one's; may be NULL */
    void *data;                  /* of a context, its default stream */
    void (*release)(void *data); /* may be NULL */
    int64_t number;              /* an event's time, a parameter's size, a list's state */
    unsigned abilities;          /* of an event */
} Object;

/* Releases the data if it fails. */
aclError object_new(Object object, void **handle);
/* NULL if there is none. It moves when an object is made or ended. */
Object *object_find(void *handle);
/* The same, but a handle that is not of that kind is a failure. `object` may be NULL. */
aclError object_get(Kind kind, void *handle, Object **object);
/* For a call that is to end it. That failure is only a warning, since programs that tidy up twice,
 * or after aclrtResetDevice, work. */
aclError object_get_to_end(Kind kind, void *handle, Object **object);
/* Together with all that it owns. */
void object_end(void *handle);
/* Copies what the owner holds, oldest first, as far as there is room; gives how many it holds. */
size_t objects_of(void *owner, Object *objects, size_t room);

/* ---- The device ---- */

/* NULL if no device is in use. */
aclrtContext current_context(void);
aclError need_context(void);

/* For NULL, the context's own. */
aclError find_stream(aclrtStream handle, cv_stream_ **stream);
/* An Object's `release`. */
void end_stream(void *stream);
/* The result of a call in which the host has waited. */
aclError result_of_wait(cv_refusal_ refusal, const cv_kernel_failure_ *failure);

typedef enum MemoryKind { ELSEWHERE, PINNED, ON_DEVICE } MemoryKind;

typedef struct Allocation {
    MemoryKind place;
    void *start;
    size_t bytes;
} Allocation;

Allocation allocation_at(const void *address);
size_t host_memory_bytes(void);

/* What aclInit's file asks for; -1 where it does not. */
typedef struct Configuration {
    int64_t core_stack_bytes, thread_stack_bytes;
} Configuration;

/* The path may be NULL or empty. */
aclError read_configuration(const char *path, Configuration *given);

#endif
