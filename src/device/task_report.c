/* The words of a race between tasks. */
#include "device/memory.h"
#include "device/pinned.h"
#include "device/task_race.h"

typedef struct NamedMemory {
    const char *name;
    intptr_t start;
} NamedMemory;

static NamedMemory memory_of_record(const Record *record) {
    const Region *region = region_at(memory_at(record->bytes.start));
    if (region) return (NamedMemory){region->name, (intptr_t)region->start};
    const Pinned *pinned = pinned_at(memory_at(record->bytes.start));
    return (NamedMemory){"pinned host memory",
                         pinned ? (intptr_t)pinned->start : record->bytes.start};
}

static const char *verb_of(const Cause *cause, const Record *record) {
    if (cause->kind == TASK_FREE) return "frees";
    return record->kind == ACCESS_READ    ? "reads"
           : record->kind == ACCESS_WRITE ? "writes"
                                          : "updates";
}

static void add_call(Finding *finding, const Cause *cause, const Record *record,
                     NamedMemory place) {
    Text who = {0};
    cause_describe(&who, cause);
    if (cause->kind == TASK_FREE)
        finding_add_site(finding, cause->site, "", CV_PIPE_S, "%s", cause->name);
    else
        finding_add_site(finding, cause->site, "", CV_PIPE_S, "%s %s %sbytes %lld..%lld",
                         text_string(&who), verb_of(cause, record),
                         record->bytes.rank ? "parts of " : "",
                         (long long)(record->bytes.start - place.start),
                         (long long)(footprint_end(&record->bytes) - place.start));
    text_free(&who);
}

static void add_details(Finding *finding, const Cause *cause, const Record *record) {
    if (cause->kind == TASK_LAUNCH && record->site.file)
        finding_add_site(finding, record->site, "", CV_PIPE_S, "%s %s here", cause->name,
                         verb_of(cause, record));
    if (cause->replay.file)
        finding_add_site(finding, cause->replay, "", CV_PIPE_S, "the graph with line %d runs here",
                         cause->site.line);
}

/* Such as "line 7". Work that was captured is waited for where its graph runs. */
static void add_line(Text *text, const Cause *cause, const Cause *other) {
    bool is_apart = cause->replay.file && !sites_equal(cause->replay, other->replay);
    cv_site site = is_apart ? cause->replay : cause->site;
    if (site.file && other->site.file && strcmp(site.file, other->site.file) != 0)
        text_add(text, "%s:%d", site.file, site.line);
    else if (site.file)
        text_add(text, "line %d", site.line);
    else
        cause_describe(text, cause);
}

static void add_hint(Text *hint, const TaskRace *race, const Cause *earlier) {
    text_add(hint, race->is_on_host ? "call aclrtSynchronizeStream on the stream of "
                                    : "put both on one stream, or call aclrtRecordEvent after ");
    add_line(hint, earlier, race->cause);
    text_add(hint, race->is_on_host ? " before " : " and aclrtStreamWaitEvent before ");
    add_line(hint, race->cause, earlier);
}

void task_race_describe(Finding *finding, const TaskRace *race) {
    const Cause *later = race->cause, *earlier = &((const Task *)race->earlier->owner)->cause;
    NamedMemory place = memory_of_record(race->earlier);
    cause_describe(&finding->message, later);
    text_add(&finding->message, " %s %s, which ", verb_of(later, race->later), place.name);
    cause_describe(&finding->message, earlier);
    text_add(&finding->message, "%s may still be %s", race->is_on_host ? "" : " on another stream",
             race->earlier->kind == ACCESS_READ ? "reading" : "writing");
    add_call(finding, later, race->later, place);
    add_call(finding, earlier, race->earlier, place);
    add_details(finding, later, race->later);
    add_details(finding, earlier, race->earlier);
    if (!race->is_on_host)
        text_add(&finding->note, "no event orders the two streams");
    else if (later->kind == TASK_TRANSFER || later->kind == TASK_FREE)
        text_add(&finding->note, "%s acts at once, and waits for no stream", later->name);
    else
        text_add(&finding->note, "the host has not waited for that stream");
    if (race->has_equal_values) text_add(&finding->note, ", but both store the same values");
    add_hint(&finding->hint, race, earlier);
}
