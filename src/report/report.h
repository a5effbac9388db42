/* What one run of a launch found, and its forms as text and as JSON. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "report/findings.h"
#include "report/profile.h"

typedef struct Report {
    const char *kernel, *chip;
    int64_t blocks;
    Findings findings; /* published */
    Profile profile;
    bool has_run; /* it was neither refused nor cancelled */
    bool unchecked, skipped_arithmetic;
} Report;

typedef struct Style {
    bool colour;
    size_t most;                            /* findings; the others are only counted */
    bool (*is_new)(const Finding *finding); /* NULL if all are; the others are only counted */
} Style;

/* Nothing at all if nothing new was found. */
void report_text(Text *text, const Report *report, Style style);

/* Nothing if it has no profile. */
void report_profile_text(Text *text, const Report *report);

/* Adds a line of a file, without its indentation. False if that cannot be read. */
bool read_source_line(Text *text, const char *path, int number);
/* The same for a terminal, as a line of its own. */
void add_source_line(Text *text, const char *margin, const char *path, int number);

/* If it is an error and a debugger holds this process, prints it and stops there. */
void report_pause(Finding *finding);
/* Whether it has ever stopped. */
bool report_has_paused(void);

/* One element of "launches", on one line. A document is these between the two strings below. */
void report_json(Text *text, const Report *report);
#define JSON_OPENING "{\"schema\": 1, \"launches\": [\n"
#define JSON_CLOSING "\n]}\n"

#endif
