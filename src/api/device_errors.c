/* The errors of launches by <<<>>>, which give their caller no status, for the pytest plugin. */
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

const char *cv_take_device_errors_(void) {
    pthread_mutex_lock(&lock);
    is_wanted = true;
    text_free(&taken);
    taken = noted;
    noted = (Text){0};
    pthread_mutex_unlock(&lock);
    return text_string(&taken);
}
