#include "base/system.h"

#include "base/sanitizers.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *pages_alloc(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *pages_alloc_between(size_t bytes, size_t margin_bytes) {
    size_t all = bytes + 2 * margin_bytes;
    char *pages = mmap(NULL, all, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    if (!mprotect(pages + margin_bytes, bytes, PROT_READ | PROT_WRITE)) return pages + margin_bytes;
    munmap(pages, all);
    return NULL;
}

void pages_free(void *pages, size_t bytes) {
    if (pages) munmap(pages, bytes);
}

int usable_cpus(void) {
#ifdef CPU_COUNT
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) == 0) return CPU_COUNT(&set);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

bool is_debugged(void) {
    char status[4096] = "";
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    bool is_read = descriptor >= 0 && read(descriptor, status, sizeof status - 1) > 0;
    if (descriptor >= 0) close(descriptor);
    return is_read && strstr(status, "TracerPid:\t") && !strstr(status, "TracerPid:\t0");
}

bool stderr_is_terminal(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

__attribute__((no_sanitize("thread"))) void copy_racing(void *to, const void *from, size_t bytes) {
#ifdef WITH_TSAN /* which would see a memcpy, and has no fences */
    for (size_t i = 0; i < bytes; i++) ((char *)to)[i] = ((const volatile char *)from)[i];
#else
    memcpy(to, from, bytes);
    atomic_thread_fence(memory_order_acquire);
#endif
}

static _Thread_local volatile int held_locks;

void mutex_take(pthread_mutex_t *mutex) {
    held_locks++;
    pthread_mutex_lock(mutex);
}

void mutex_give(pthread_mutex_t *mutex) {
    pthread_mutex_unlock(mutex);
    held_locks--;
}

bool holds_a_mutex(void) { return held_locks; }
