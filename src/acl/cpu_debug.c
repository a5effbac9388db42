/* tikicpulib.h: the host's side of the vendor's CPU-debug mode. */
#include "acl/internal.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Atomic cv_cores mode = CV_MIX;
static _Atomic uint64_t tiling_key;

void *cv_acl_gm_alloc_(size_t bytes) {
    void *start = cv_device_alloc(bytes);
    if (start) return start;
    ACL_CALL_AS(acl_call_named("GmAlloc"));
    acl_tell(ACL_ERROR_RT_MEMORY_ALLOCATION, "cannot allocate %zu bytes", bytes);
    return NULL;
}

/* GmFree cannot return a failure, so it makes a finding. */
void cv_acl_gm_free_(void *start) {
    if (start && !cv_device_free(start))
        cv_device_refuse_((cv_site){0}, "GmFree",
                          "the pointer was freed before, or did not come from GmAlloc");
}

void cv_acl_set_mode_(cv_cores cores) { mode = cores; }
void cv_acl_set_tiling_key_(uint64_t key) { tiling_key = key; }
uint64_t cv_acl_tiling_key_(void) { return tiling_key; }

void cv_acl_note_plain_compiler_(void) {
    static atomic_flag is_noted = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_noted))
        fputs("cubevec: accesses through plain pointers are not checked in the run mode cpu, which "
              "has the project's own compiler; the mode npu checks them\n",
              stderr);
}

/* Gives the next argument if it is a plain name, or else NULL. Ends it in place. */
static const char *next_name(char **cursor) {
    char *start = *cursor + strspn(*cursor, " ");
    char *end = start;
    for (int depth = 0; *end && (*end != ',' || depth); end++)
        depth += (strchr("([{", *end) != NULL) - (strchr(")]}", *end) != NULL);
    *cursor = end + (*end == ',');
    *end = '\0';
    return *start && !strpbrk(start, " ()<>+&*") ? start : NULL;
}

void cv_acl_debug_run_(cv_device_launch *launch, cv_parameter *parameters, size_t count,
                       const char *spelling) {
    char *names = strdup(spelling);
    char *cursor = names;
    for (size_t i = 0; names && i < count; i++) parameters[i].name = next_name(&cursor);
    /* A comma between template arguments would put a name on the wrong argument. */
    bool in_step = names && !*cursor;
    launch->parameters = parameters;
    launch->parameter_count = in_step ? count : 0;
    launch->cores = mode;
    cv_device_run(launch);
    free(names);
}
