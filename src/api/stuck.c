/* A launch with a core that cannot be stopped. It cannot return, since that core may go on to use
 * the caller's memory, and the library never ends a process. So it says what it has found, and
 * leaves the ending to a `cubevec run`, or to the front end. */
#include "api/gather.h"
#include "api/launch.h"

#include <stdio.h>
#include <unistd.h>

/* The core may hold the lock of either stream. */
static void print_without_locks(Text *text) {
    if (!ftrylockfile(stdout)) fflush(stdout), funlockfile(stdout);
    dprintf(STDERR_FILENO, "%s", text_string(text));
    text_clear(text);
}

void launch_tell_stuck(cv_launch *launch, const Findings *findings) {
    Report report = launch->report;
    report.findings = *findings;
    text_clear(&launch->stuck_findings);
    report_text(&launch->stuck_findings, &report, (Style){.most = (size_t)launch->options.shown});
    if (launch->options.print) print_without_locks(&launch->stuck_findings);
    gather_last_launch(&report);
    launch->is_stuck = true;
}
