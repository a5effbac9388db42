/* Which findings the user wants, and how seriously to take them. */
#ifndef REPORT_FILTER_H
#define REPORT_FILTER_H

#include "report/findings.h"

typedef struct Ignore {
    Code code;
    char *file; /* NULL for any; otherwise a whole path, or its last components */
    int line;   /* 0 for any */
} Ignore;

typedef struct Filter {
    Codes checks;
    bool werror;
    VEC(Ignore) ignores;
} Filter;

bool filter_hides(const Filter *filter, const FindingKey *key);

/* findings_add, after the filter. A finding that stops the kernel cannot be hidden, or the run
 * would look like a pass. */
Finding *filter_add(const Filter *filter, Findings *findings, FindingKey key, Origin origin,
                    bool stops);

/* The same for findings that were added without it. */
void filter_apply(const Filter *filter, Findings *findings);

void filter_free(Filter *filter);

#endif
