#include "device/courier.h"

#include "device/memory.h"
#include "device/streams.h"

#include <signal.h>
#include <unistd.h>

static bool is_running;

static void *make_rounds(void *unused) {
    for (bool goes_on = true; goes_on;) {
        sleep(1);
        device_lock();
        goes_on = false;
        for (size_t lane = 0; lane < stream_count(); lane++)
            goes_on |= loans_age(&stream_at(lane)->loans);
        is_running = goes_on;
        device_unlock();
    }
    return unused;
}

bool courier_call(void) {
    if (is_running) return true;
    sigset_t all, own; /* the program's signals are for its own threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    pthread_t thread;
    is_running = !pthread_create(&thread, NULL, make_rounds, NULL);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    if (is_running) pthread_detach(thread);
    return is_running;
}
