#include "api/documents.h"

#include "base/files.h"
#include "base/math.h"
#include "timing/page.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A launch is added by writing over the closing, so the file is whole after every launch. */
static const struct {
    const char *option, *opening, *closing;
    int64_t most_steps;     /* of one timeline */
    int64_t timeline_bytes; /* a longer file takes launches without their timelines, */
    int64_t full_bytes;     /* and one longer than this no more, */
    const char *full_note;  /* which this says */
} forms[DOCUMENT_COUNT] = {
    [DOCUMENT_JSON] = {"json", JSON_OPENING, JSON_CLOSING, 0, 0, INT64_MAX, ""},
    [DOCUMENT_TRACE] =
        {"trace",
         "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":0,"
         "\"name\":\"cubevec\",\"args\":{}}",
         "\n]}\n", 300000, 256 << 20, 256 << 20,
         ",\n{\"ph\":\"i\",\"s\":\"g\",\"pid\":0,\"tid\":0,\"ts\":0,\"cat\":\"note\","
         "\"name\":\"the file is full: later launches are left out\"}"},
    [DOCUMENT_HTML] = {"html", page_opening, PAGE_CLOSING, 100000, 32 << 20, 64 << 20,
                       PAGE_FULL_NOTE},
};

const char *document_option(Document document) { return forms[document].option; }

void document_add_empty(Text *text, Document document) {
    text_add(text, "%s%s", forms[document].opening, forms[document].closing);
}

Document document_in(const char *path) {
    enum { LASTING_BYTES = 144 }; /* after them a page has hashes, which differ between versions */
    Document document = 0;
    while (document < DOCUMENT_COUNT &&
           !file_begins_with(path, forms[document].opening,
                             strnlen(forms[document].opening, LASTING_BYTES)))
        document++;
    return document;
}

/* `held` is the length of the launches that the file has so far. */
static void add_launch(Text *text, Document document, const Report *report,
                       const Timeline *timeline, int64_t held) {
    if (held >= forms[document].full_bytes) return;
    int64_t steps = held < forms[document].timeline_bytes ? forms[document].most_steps : 0;
    if (document == DOCUMENT_HTML) page_add_launch(text, report, timeline, steps);
    if (document == DOCUMENT_JSON)
        text_add(text, "%s", held ? ",\n" : ""), report_json(text, report);
    /* A trace is more than 64 bytes long for each number that it takes, so none is used twice. */
    if (document == DOCUMENT_TRACE && report->profile.cycles)
        timeline_trace(text, timeline, report->kernel, 1 + held / 64, steps);
    if (document == DOCUMENT_TRACE && !report->profile.cycles) trace_omission(text, report->kernel);
    if (held + (int64_t)text->length >= forms[document].full_bytes)
        text_add(text, "%s", forms[document].full_note);
}

/* The file is locked, since another process may be writing. */
bool document_add_launch(Document document, const char *path, bool replaces, const Report *report,
                         const Timeline *timeline, Fault *fault) {
    Text text = {0};
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    bool is_written = false;
    if (descriptor >= 0) {
        flock(descriptor, LOCK_EX);
        off_t closing = lseek(descriptor, 0, SEEK_END) - (off_t)strlen(forms[document].closing);
        int64_t held = replaces ? -1 : closing - (off_t)strlen(forms[document].opening);
        if (held < 0) text_add(&text, "%s", forms[document].opening);
        add_launch(&text, document, report, timeline, max64(held, 0));
        text_add(&text, "%s", forms[document].closing);
        is_written = write_from(descriptor, held < 0 ? 0 : closing, &text);
    }
    if (text.failed)
        fault_no_memory(fault);
    else if (!is_written)
        fault_set(fault, CODE_INVALID_ARGUMENT, "cannot write %s: %s", path, strerror(errno));
    if (descriptor >= 0) close(descriptor);
    text_free(&text);
    return is_written;
}
