#include "api/deliver.h"

#include "api/gather.h"
#include "base/files.h"
#include "base/system.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A program may launch one faulty kernel a million times. */
static bool is_new(const Finding *finding) {
    enum { REMEMBERED = 4096, TIMES_PRINTED = 3 };
    static struct {
        uint64_t hash;
        int times;
    } printed[REMEMBERED];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint64_t hash = (uint64_t)finding->key.code * 2 + finding->key.severity;
    for (size_t i = 0; i <= finding->sites.count; i++) {
        const cv_finding_site *site =
            i < finding->sites.count ? &finding->sites.items[i].public : NULL;
        for (const char *at = site ? site->file : finding->public.message; *at; at++)
            hash = hash * 131 + (uint8_t)*at;
        hash = (hash + (uint64_t)(site ? site->line : 0)) * 0x9E3779B97F4A7C15;
    }
    pthread_mutex_lock(&lock);
    size_t place = (hash >> 32) % REMEMBERED;
    if (printed[place].hash != hash) printed[place].hash = hash, printed[place].times = 0;
    bool is_shown = printed[place].times < TIMES_PRINTED;
    printed[place].times += is_shown;
    pthread_mutex_unlock(&lock);
    return is_shown;
}

static bool wants_colour(Colour colour) {
    const char *refusal = getenv("NO_COLOR");
    if (colour != COLOUR_AUTO) return colour == COLOUR_ALWAYS;
    return stderr_is_terminal() && !(refusal && *refusal);
}

void deliver_text(const Report *report, const Options *options) {
    Text text = {0};
    report_text(&text, report,
                (Style){wants_colour(options->colour), (size_t)options->shown, is_new});
    if (options_show_profile(options) && !options->keeps_profile)
        report_profile_text(&text, report);
    if (text.length) {
        fflush(stdout); /* so that a log shows the findings after what the program said before */
        fwrite(text.chars, 1, text.length, stderr);
    }
    text_free(&text);
}

/* ---- Documents ---- */

/* The files that this process has written. A relative path is another file once the program has
 * changed folder, so these are whole. */
typedef struct Begun {
    Text path;
    Document document;
} Begun;
static VEC(Begun) begun;
static pthread_mutex_t begun_lock = PTHREAD_MUTEX_INITIALIZER;

static const Begun *find_begun(const char *path) {
    for (size_t i = 0; i < begun.count; i++)
        if (!strcmp(text_string(&begun.items[i].path), path)) return &begun.items[i];
    return NULL;
}

/* A program knows what its own options name, but not what the environment's do. */
static bool may_begin(const Options *options, Document document, Fault *fault) {
    Text line = {0};
    VEC(char *) words = {0};
    if (options->is_inherited[document]) read_file("/proc/self/cmdline", &line);
    for (size_t at = 0; at < line.length; at += strlen(line.chars + at) + 1)
        if (VEC_PUSH(&words)) words.items[words.count - 1] = line.chars + at;
    bool may =
        document_may_replace(document, options->paths[document], words.items, words.count, fault);
    VEC_FREE(&words);
    text_free(&line);
    return may;
}

static bool refuse_sharing(const Options *options, Document document, Document other,
                           Fault *fault) {
    return fault_set(fault, CODE_INVALID_ARGUMENT,
                     "--%s needs a file of its own, and --%s names %s", document_option(document),
                     document_option(other), options->paths[document]);
}

/* With the lock held. */
static bool add_to_own(Document document, const Report *report, const Timeline *timeline,
                       const Options *options, Fault *fault) {
    const char *path = options->paths[document];
    Text whole = {0};
    add_whole_path(&whole, path);
    const Begun *earlier = find_begun(text_string(&whole));
    bool good = !earlier
                    ? may_begin(options, document, fault)
                    : earlier->document == document || !document_is_in(earlier->document, path) ||
                          refuse_sharing(options, document, earlier->document, fault);
    bool replaces = !earlier || !document_is_in(document, path);
    good = good && document_add_launch(document, path, replaces, report, timeline, fault);
    Begun *noted = !good ? NULL : earlier ? (Begun *)earlier : VEC_PUSH(&begun);
    if (noted && earlier) text_free(&noted->path);
    if (noted)
        *noted = (Begun){whole, document};
    else
        text_free(&whole);
    return good;
}

static bool add_to_document(Document document, const Report *report, const Timeline *timeline,
                            const Options *options, Fault *fault) {
    Document of_run = gather_document_at(options->paths[document]);
    if (of_run == DOCUMENT_COUNT) return add_to_own(document, report, timeline, options, fault);
    if (of_run != document) return refuse_sharing(options, document, of_run, fault);
    return document == DOCUMENT_JSON || /* which is made from the gathered launches */
           document_add_launch(document, gather_draft(document), false, report, timeline, fault);
}

bool deliver_files(const Report *report, const Timeline *timeline, cv_status status,
                   const Options *options, Fault *fault) {
    bool written = true;
    pthread_mutex_lock(&begun_lock);
    for (Document document = 0; document < DOCUMENT_COUNT && written; document++)
        written = !options->paths[document] ||
                  add_to_document(document, report, timeline, options, fault);
    pthread_mutex_unlock(&begun_lock);
    return gather_launch(report, written ? status : CV_BAD_ARGUMENT, fault) && written;
}
