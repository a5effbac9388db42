/* A set of findings, in which repeats of one fault are counted and not kept. */
#ifndef REPORT_FINDINGS_H
#define REPORT_FINDINGS_H

#include "base/vec.h"
#include "report/code.h"

#include <cubevec/instructions.h>

#include <string.h>

/* A site's file may go on with this, and FILE:LINE of the source that was generated from it. */
#define GENERATED_MARK "\x1f"

static inline size_t source_name_length(const char *file) { return strcspn(file, GENERATED_MARK); }

typedef enum Severity { SEVERITY_WARNING, SEVERITY_ERROR } Severity;

/* What makes two findings the same fault. */
typedef struct FindingKey {
    Code code;
    Severity severity;
    int variant; /* tells apart faults of one code on the same lines */
    cv_site sites[2];
} FindingKey;

/* Where it was seen, which is also the order of a report. */
typedef struct Origin {
    int64_t block;
    int core; /* within the block; -1 for none, which sorts last */
    uint64_t step;
} Origin;

int origins_compare(const Origin *a, const Origin *b);

typedef struct FindingSite {
    cv_finding_site public;
    Text file, generated_file, core, detail;
} FindingSite;

typedef struct Finding {
    cv_finding public; /* first, and valid after findings_publish */
    FindingKey key;
    Origin origin;
    int64_t count;
    int64_t cores; /* that saw it; 0 if not counted */
    uint8_t core_mask;
    bool stops;             /* the kernel could not go on */
    bool is_overread;       /* a race of bytes that only round a load up */
    bool compares_stores;   /* a race of two blocks' stores, judged by their values */
    bool is_in_warp;        /* a race between lanes, which the chip runs in step */
    uint64_t cause_step;    /* of a race's earlier access, on one core */
    cv_site reader, writer; /* of a race on GM between cores */
    Text message, note, hint;
    VEC(FindingSite) sites;
} Finding;

enum { FINDINGS_KEPT = 100 }; /* of each severity */

typedef struct Findings {
    VEC(Finding) list;
    int64_t dropped; /* sightings of faults past that many */
    bool out_of_memory;
} Findings;

/* Counts one sighting. If the fault is new, gives an empty finding to describe it in. One that
 * stops the kernel is kept past the usual number. */
Finding *findings_add(Findings *findings, const FindingKey *key, Origin origin, bool stops);

/* Adds a place, and what happens there. `core` is "" for one that no core has reached. */
void finding_add_site(Finding *finding, cv_site site, const char *core, cv_pipe pipe,
                      const char *detail_format, ...) PRINTF_LIKE(5, 6);

/* Moves everything from `from` into `into`. Of two findings of one fault the earlier is kept. */
void findings_merge(Findings *into, Findings *from);

/* Drops the others. */
void findings_keep(Findings *findings, bool (*keeps)(Finding *, void *), void *context);
/* Generated lines that come from one line of source are equal. */
bool sites_equal(cv_site a, cv_site b);

void finding_publish(Finding *finding);
/* Sorts, likely causes first, and fills the public structs. After this the key's files are no
 * longer read. */
void findings_publish(Findings *findings);

/* The first error, or NULL. */
const Finding *findings_first_error(const Findings *findings);
void findings_free(Findings *findings);

#endif
