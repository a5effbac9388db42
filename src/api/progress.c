/* One line on a terminal, which each call writes over. */
#include "api/launch.h"

#include "base/system.h"

#include <stdio.h>
#include <unistd.h>

enum { NAME_COLUMNS = 32 };

static void show_progress(const void *subject, int64_t ended_blocks, int64_t seconds) {
    const Report *report = subject;
    Text text = {0};
    char name[NAME_COLUMNS + 1];
    snprintf(name, sizeof name, "%s", report->kernel);
    text_add(&text, "\r\033[K");
    if (seconds) {
        text_add(&text, "cubevec: ");
        text_add_printable(&text, name);
        text_add(&text, ": %lld of %lld blocks ended, %lld s\r", (long long)ended_blocks,
                 (long long)report->blocks, (long long)seconds);
    }
    dprintf(STDERR_FILENO, "%s", text_string(&text)); /* a kernel may hold the lock of stderr */
    text_free(&text);
}

void launch_offer_progress(const cv_launch *launch, MachineConfig *config) {
    if (!launch->options.shows_progress || !stderr_is_terminal()) return;
    config->progress = show_progress;
    config->progress_subject = &launch->report;
}
