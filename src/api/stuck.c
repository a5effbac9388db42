/* A launch with a core that cannot be stopped. It cannot return, since that core may go on to use
 * the caller's memory, and the library never ends a process. So it says what it has found, and
 * leaves the ending to a `cubevec run`, if there is one. */
#include "api/gather.h"
#include "api/launch.h"

#include <stdio.h>
#include <unistd.h>

/* The core may hold the lock of either stream. */
static void print_without_locks(const Report *report, const Options *options) {
    if (!ftrylockfile(stdout)) fflush(stdout), funlockfile(stdout);
    Text text = {0};
    report_text(&text, report, (Style){.most = (size_t)options->shown});
    dprintf(STDERR_FILENO, "%s", text_string(&text));
    text_free(&text);
}

void launch_tell_stuck(const cv_launch *launch, const Findings *findings) {
    Report report = launch->report;
    report.findings = *findings;
    if (launch->options.print) print_without_locks(&report, &launch->options);
    gather_last_launch(&report);
}
