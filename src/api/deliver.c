#include "api/deliver.h"

#include "api/gather.h"
#include "base/files.h"
#include "base/system.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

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
static VEC(Text) begun;
static pthread_mutex_t begun_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_begun(const char *path) {
    for (size_t i = 0; i < begun.count; i++)
        if (!strcmp(text_string(&begun.items[i]), path)) return true;
    return false;
}

static bool refuse_sharing(const Options *options, Document document, Document other,
                           Fault *fault) {
    return fault_set(fault, CODE_INVALID_ARGUMENT,
                     "--%s needs a file of its own, and --%s names %s", document_option(document),
                     document_option(other), options->paths[document]);
}

/* Another process may be halfway through writing it. */
static Document document_in_settled(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return DOCUMENT_COUNT;
    flock(file, LOCK_SH);
    Document held = document_in(path);
    close(file);
    return held;
}

/* With the lock held. Nothing tells what the program has read, so only a report is replaced; and a
 * timeline only by a launch that has run. */
static bool add_to_own(Document document, const Report *report, const Timeline *timeline,
                       const Options *options, Fault *fault) {
    const char *path = options->paths[document];
    struct stat file;
    bool is_empty = stat(path, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_size;
    Document held = is_empty ? document : document_in_settled(path);
    if (held == DOCUMENT_COUNT)
        return fault_set(fault, CODE_INVALID_ARGUMENT,
                         "--%s would overwrite %s, which is not an earlier report; name another "
                         "file, or delete it",
                         document_option(document), path);
    Text whole = {0};
    add_whole_path(&whole, path);
    bool is_new = !is_begun(text_string(&whole));
    bool good = is_new || held == document || refuse_sharing(options, document, held, fault);
    bool waits = is_new && !is_empty && !report->has_run && document != DOCUMENT_JSON;
    if (good && !waits) good = document_add_launch(document, path, is_new, report, timeline, fault);
    if (good && !waits && is_new && VEC_PUSH(&begun))
        begun.items[begun.count - 1] = whole;
    else
        text_free(&whole);
    return good;
}

static bool add_to_document(Document document, const Report *report, const Timeline *timeline,
                            const Options *options, Fault *fault) {
    Document of_run = gather_document_at(options->paths[document], document);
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
    return gather_launch(report, status, written, fault) && written;
}
