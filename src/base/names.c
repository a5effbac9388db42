#include "base/names.h"

#include "base/system.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_texts(const void *left, const void *right) { return strcmp(left, right); }

const char *name_kept(const char *text) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *names;
    if (!text) return NULL;
    mutex_take(&lock);
    const char *const *found = tfind(text, &names, compare_texts);
    char *copy = found ? NULL : strdup(text);
    if (copy && !(found = tsearch(copy, &names, compare_texts))) free(copy);
    const char *kept = found ? *found : "";
    mutex_give(&lock);
    return kept;
}
