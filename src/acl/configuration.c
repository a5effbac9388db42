/* The JSON file of aclInit. Only its stack sizes matter to a program's results. */
#include "acl/internal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILE_BYTES = 1 << 20 };

/* Where the value of the first member with this quoted name begins, or NULL. */
static const char *value_of(const char *text, const char *name) {
    for (const char *at = text; (at = strstr(at, name));) {
        at += strlen(name);
        at += strspn(at, " \t\r\n");
        if (*at == ':') return at + 1;
    }
    return NULL;
}

/* Leaves `bytes` as it is if the object has no such member. */
static aclError read_size(const char *path, const char *object, const char *name, int64_t *bytes) {
    const char *value = value_of(object, name);
    if (!value || value > strchrnul(object, '}')) return ACL_SUCCESS;
    char *end;
    *bytes = strtoll(value, &end, 10);
    if (end > value && *bytes >= 0) return ACL_SUCCESS;
    return acl_fail(ACL_ERROR_INVALID_PARAM, "write it as a whole number, such as 32768",
                    "in %s, %s must be a number of bytes", path, name);
}

static aclError read_stack_sizes(const char *path, const char *text, Configuration *given) {
    const char *object = value_of(text, "\"StackSize\"");
    if (!object) return ACL_SUCCESS;
    RETURN_IF_FAILED(read_size(path, object, "\"aicore_stack_size\"", &given->core_stack_bytes));
    return read_size(path, object, "\"simt_stack_size\"", &given->thread_stack_bytes);
}

aclError read_configuration(const char *path, Configuration *given) {
    *given = (Configuration){-1, -1};
    if (!path || !*path) return ACL_SUCCESS;
    FILE *file = fopen(path, "re");
    if (!file)
        return acl_warn(ACL_ERROR_INVALID_FILE,
                        "run from the folder that the path assumes, or pass NULL",
                        "cannot read %s: %s", path, strerror(errno));
    char *text = malloc(MOST_FILE_BYTES + 1);
    if (text) text[fread(text, 1, MOST_FILE_BYTES, file)] = 0;
    fclose(file);
    aclError error = text ? read_stack_sizes(path, text, given) : acl_no_memory();
    free(text);
    return error;
}
