/* Which call a thread is in, and at which line of the program. */
#include "acl/internal.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local cv_host_call_ current;

/* A call is noted before its arguments are evaluated, and those may make calls of their own. */
enum { MOST_NOTED = 16 };
static _Thread_local cv_host_call_ noted[MOST_NOTED];
static _Thread_local size_t noted_count;

static cv_host_call_ take_noted(size_t index) {
    cv_host_call_ call = noted[index];
    memmove(noted + index, noted + index + 1, (--noted_count - index) * sizeof *noted);
    return call;
}

void cv_acl_note_(const char *name, const char *file, int line) {
    if (noted_count == MOST_NOTED) take_noted(0);
    noted[noted_count++] = (cv_host_call_){name, {file, line}};
}

cv_host_call_ acl_call_named(const char *name) {
    for (size_t i = noted_count; i--;)
        if (strcmp(noted[i].name, name) == 0) return (cv_host_call_){name, take_noted(i).site};
    return (cv_host_call_){.name = name};
}

cv_host_call_ acl_enter(cv_host_call_ call) {
    if (cv_in_kernel())
        cv_fail_(call.site, "invalid-argument", "a kernel calls %s, which only the host can",
                 call.name);
    pthread_mutex_lock(&lock);
    cv_host_call_ outer = current;
    current = call;
    return outer;
}

void acl_leave(const cv_host_call_ *outer) {
    current = *outer;
    pthread_mutex_unlock(&lock);
}

cv_host_call_ acl_call(void) { return current; }
