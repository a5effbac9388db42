/* Findings that reach their caller in no status: those of the host's calls, and for the pytest
 * plugin the errors of launches by <<<>>>. */
#include "api/device.h"
#include "api/session.h"

#include <pthread.h>

enum { MOST_BYTES = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_wanted;
static Text noted, taken;

void device_note_errors(cv_launch *launch) {
    if (!findings_first_error(&launch->report.findings)) return;
    pthread_mutex_lock(&lock);
    if (is_wanted && noted.length < MOST_BYTES) text_add(&noted, "%s", cv_launch_text(launch));
    pthread_mutex_unlock(&lock);
}

void device_deliver(const char *call, Findings *findings) {
    cv_launch *launch = findings->list.count ? cv_launch_new_printing(call) : NULL;
    if (launch) {
        Fault fault = {0}; /* a launch will report it */
        device_choose_chip(launch, NULL, &fault);
        fault_free(&fault);
        launch_deliver_findings(launch, findings);
        device_note_errors(launch);
    }
    cv_launch_free(launch);
    findings_free(findings);
}

const char *cv_take_device_errors_(void) {
    pthread_mutex_lock(&lock);
    is_wanted = true;
    text_free(&taken);
    taken = noted;
    noted = (Text){0};
    pthread_mutex_unlock(&lock);
    return text_string(&taken);
}
