#include "api/gather.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static struct {
    Text begun, launches, complete, stuck; /* empty if there is no run */
    Text paths[DOCUMENT_COUNT], drafts[DOCUMENT_COUNT];
    Text options;
} run;

/* ---- Finding the run ---- */

/* If the link's target ends so, adds what comes before that. */
static bool link_ends_with(const char *link, const char *ending, Text *start) {
    char target[PATH_MAX];
    ssize_t kept = readlink(link, target, sizeof target) - (ssize_t)strlen(ending);
    if (kept < 0 || memcmp(target + kept, ending, strlen(ending)) != 0) return false;
    if (start) text_add_bytes(start, target, (size_t)kept);
    return true;
}

static void add_folder_of(long process, Text *folder) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/exe", process);
    if (!link_ends_with(path, "/cubevec", NULL)) return;
    snprintf(path, sizeof path, "/proc/%ld/fd/*", process);
    glob_t open_files;
    if (glob(path, GLOB_NOSORT, NULL, &open_files) != 0) return;
    for (size_t i = 0; i < open_files.gl_pathc && !folder->length; i++)
        link_ends_with(open_files.gl_pathv[i], GATHER_LAUNCHES, folder);
    globfree(&open_files);
}

/* The line reads "12 (name) S 11 ...", and the name may hold anything. */
static long parent_of(long process) {
    char path[64];
    Text line = {0};
    snprintf(path, sizeof path, "/proc/%ld/stat", process);
    const char *name_end = read_file(path, &line) ? strrchr(text_string(&line), ')') : NULL;
    long parent = name_end ? strtol(name_end + strlen(") S"), NULL, 10) : 0;
    text_free(&line);
    return parent;
}

static void read_settings(const char *folder) {
    Text path = {0}, settings = {0};
    text_add(&path, "%s" GATHER_SETTINGS, folder);
    read_file(text_string(&path), &settings);
    const char *rest = text_string(&settings);
    for (Document document = 0; document < DOCUMENT_COUNT && rest; document++) {
        text_next_word(&rest, &run.paths[document]);
        text_add(&run.drafts[document], "%s/%s", folder, document_option(document));
    }
    if (rest) text_add(&run.options, "%s", rest + strspn(rest, " "));
    text_free(&path);
    text_free(&settings);
}

static void find_run(void) {
    Text folder = {0};
    const char *named = getenv(GATHER_VARIABLE);
    if (named) text_add(&folder, "%s", named);
    for (long process = getppid(); process > 0 && !folder.length; process = parent_of(process))
        add_folder_of(process, &folder);
    if (folder.length) {
        text_add(&run.begun, "%s" GATHER_BEGUN, folder.chars);
        text_add(&run.launches, "%s" GATHER_LAUNCHES, folder.chars);
        text_add(&run.complete, "%s" GATHER_COMPLETE, folder.chars);
        text_add(&run.stuck, "%s" GATHER_STUCK, folder.chars);
        read_settings(folder.chars);
    }
    text_free(&folder);
}

static bool has_run(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_run);
    return run.launches.length;
}

const char *gather_options(void) { return has_run() ? text_string(&run.options) : ""; }

Document gather_document_at(const char *path, Document likeliest) {
    if (!has_run()) return DOCUMENT_COUNT;
    if (!strcmp(path, text_string(&run.paths[likeliest]))) return likeliest;
    for (Document document = 0; document < DOCUMENT_COUNT; document++)
        if (is_same_file(path, run.paths[document].length ? run.paths[document].chars : NULL))
            return document;
    return DOCUMENT_COUNT;
}

const char *gather_draft(Document document) { return text_string(&run.drafts[document]); }

/* ---- Telling it ---- */

static void fail_at_exit(int status, void *unused) {
    (void)unused;
    if (status) return;
    fflush(NULL);
    _exit(EXIT_USAGE);
}

/* A process that cannot reach the folder at all, as under another user, has only its own exit
 * status left to say so. */
void gather_loss(void) {
    static atomic_flag is_told = ATOMIC_FLAG_INIT;
    if (has_run() && !atomic_flag_test_and_set(&is_told) && unlink(run.complete.chars) != 0)
        on_exit(fail_at_exit, NULL);
}

/* Past a limit on the size of files, the signal waits until the loss has been noted. */
static bool append(const char *path, const Text *text) {
    sigset_t too_large, earlier;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &earlier);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file >= 0) flock(file, LOCK_EX);
    bool is_added = file >= 0 && write_from(file, lseek(file, 0, SEEK_END), text);
    int error = errno;
    if (file >= 0) close(file);
    if (!is_added) gather_loss();
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    errno = error;
    return is_added;
}

void gather_beginning(void) {
    if (has_run()) append(run.begun.chars, &(Text){"+", .length = 1});
}

bool gather_lines(const Text *lines, Fault *fault) {
    bool is_added = !has_run() || append(run.launches.chars, lines);
    if (!is_added) {
        fault_set(fault, CODE_LIMIT, "cannot tell `cubevec run` of this launch, in %s: %s",
                  run.launches.chars, strerror(errno));
        fault_hint(fault, "give `cubevec run` a TMPDIR that has room, and that this process can "
                          "write to until it ends");
    }
    return is_added;
}

bool gather_launch(const Report *report, cv_status status, bool is_delivered, Fault *fault) {
    if (!has_run()) return true;
    Text line = {0};
    int exit_status = !is_delivered || status == CV_UNSUPPORTED ? EXIT_USAGE
                      : status != CV_OK                         ? EXIT_FINDINGS
                                                                : 0;
    text_add(&line, "%d%c", exit_status, report->has_run ? '+' : '-');
    report_json(&line, report);
    text_add(&line, "\n");
    bool is_added = gather_lines(&line, fault);
    text_free(&line);
    return is_added;
}

/* A lock tells the run which process this is, even from another namespace of process ids. */
void gather_last_launch(const Report *report) {
    enum { MOST_SECONDS = 10 }; /* the run may have been killed itself */
    if (!has_run()) return;
    Fault fault = {0};
    gather_launch(report, CV_KERNEL_ERROR, true, &fault);
    fault_free(&fault);
    int file = open(run.stuck.chars, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    if (!fcntl(file, F_SETLK, &(struct flock){.l_type = F_RDLCK}))
        for (unsigned left = MOST_SECONDS; left;) left = sleep(left);
    close(file);
}
