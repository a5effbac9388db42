/* What one run of a launch found, and its forms as text and as JSON. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/findings.h"

typedef struct Report {
    const char *kernel, *chip;
    int64_t blocks;
    Findings findings; /* published */
} Report;

/* Nothing at all if nothing was found. */
void report_text(Text *text, const Report *report);

/* One element of "launches", on one line. A document is these between the two strings below. */
void report_json(Text *text, const Report *report);
#define JSON_OPENING "{\"schema\": 1, \"launches\": [\n"
#define JSON_CLOSING "\n]}\n"

#endif
