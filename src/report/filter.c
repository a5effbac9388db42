#include "report/filter.h"

#include <stdlib.h>
#include <string.h>

static bool ends_path(const char *path, size_t length, const char *end, size_t end_length) {
    while (end_length > 2 && !strncmp(end, "./", 2)) end += 2, end_length -= 2;
    return end_length <= length && strncmp(path + length - end_length, end, end_length) == 0 &&
           (end_length == length || path[length - end_length - 1] == '/');
}

/* The compiler may have been given a shorter path than the option was. */
static bool covers(const Ignore *ignore, cv_site site) {
    if (!site.file || (ignore->line && ignore->line != site.line)) return false;
    size_t length = source_name_length(site.file), wanted = strlen(ignore->file);
    return ends_path(site.file, length, ignore->file, wanted) ||
           (*ignore->file == '/' && ends_path(ignore->file, wanted, site.file, length));
}

bool filter_hides(const Filter *filter, const FindingKey *key) {
    if (!(filter->checks & CODE_BIT(key->code))) return true;
    for (size_t i = 0; i < filter->ignores.count; i++) {
        const Ignore *ignore = &filter->ignores.items[i];
        if (ignore->code == key->code &&
            (!ignore->file || covers(ignore, key->sites[0]) || covers(ignore, key->sites[1])))
            return true;
    }
    return false;
}

Finding *filter_add(const Filter *filter, Findings *findings, FindingKey key, Origin origin,
                    bool stops) {
    bool hidden = filter_hides(filter, &key);
    if (hidden && !stops) return NULL;
    if (filter->werror) key.severity = SEVERITY_ERROR;
    Finding *finding = findings_add(findings, &key, origin, stops);
    if (finding && hidden)
        text_add(&finding->note, "this cannot be ignored or switched off: the kernel cannot go on");
    return finding;
}

static bool passes(Finding *finding, void *context) {
    const Filter *filter = context;
    if (filter->werror) finding->key.severity = SEVERITY_ERROR;
    return finding->stops || !filter_hides(filter, &finding->key);
}

void filter_apply(const Filter *filter, Findings *findings) {
    findings_keep(findings, passes, (void *)filter);
}

void filter_free(Filter *filter) {
    for (size_t i = 0; i < filter->ignores.count; i++) free(filter->ignores.items[i].file);
    VEC_FREE(&filter->ignores);
}
