#include "device/courier.h"

#include "device/memory.h"
#include "device/streams.h"

#include <signal.h>
#include <unistd.h>

static bool is_running;
/* A fork takes it too, so that no child inherits the device's lock from a round. */
static pthread_mutex_t round_lock = PTHREAD_MUTEX_INITIALIZER;

static void begin_round(void) { pthread_mutex_lock(&round_lock); }
static void end_round(void) { pthread_mutex_unlock(&round_lock); }
static void enter_child(void) { is_running = false, end_round(); }
static void prepare_for_forks(void) { pthread_atfork(begin_round, end_round, enter_child); }

static void *make_rounds(void *unused) {
    for (bool goes_on = true; goes_on;) {
        sleep(1);
        begin_round();
        device_lock();
        goes_on = false;
        for (size_t lane = 0; lane < stream_count(); lane++)
            goes_on |= loans_age(&stream_at(lane)->loans);
        is_running = goes_on;
        device_unlock();
        end_round();
    }
    return unused;
}

bool courier_call(void) {
    if (is_running) return true;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    sigset_t all, own; /* the program's signals are for its own threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    pthread_t thread;
    is_running = !pthread_create(&thread, NULL, make_rounds, NULL);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    if (is_running) pthread_detach(thread);
    return is_running;
}
