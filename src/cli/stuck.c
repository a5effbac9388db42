#include "cli/stuck.h"

#include "cc/host.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 100000 };

static int file;

static void *watch(void *unused) {
    (void)unused;
    sigset_t all; /* they are for the thread that waits for the program */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (pid_t last = 0;; usleep(PAUSE_MICROSECONDS)) {
        struct flock lock = {.l_type = F_WRLCK};
        if (fcntl(file, F_GETLK, &lock) != 0) return NULL;
        if (lock.l_type == F_UNLCK || lock.l_pid <= 0 || lock.l_pid == last) continue;
        last = lock.l_pid;
        remark("ending process %d, whose kernel cannot be stopped", (int)last);
        kill(last, SIGKILL);
    }
}

bool end_stuck_processes(const char *path) {
    file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    pthread_t thread;
    if (file < 0 || (errno = pthread_create(&thread, NULL, watch, NULL))) return false;
    pthread_detach(thread);
    return true;
}
