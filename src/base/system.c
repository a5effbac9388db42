#include "base/system.h"

#include "base/sanitizers.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

void *pages_alloc(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* Makes all the pages private copies of the first `tile_bytes`. A file in memory counts towards the
 * limit on the size of files. */
static bool repeat_pages(char *pages, size_t bytes, size_t tile_bytes) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < tile_bytes) return false;
    int file = memfd_create("cubevec fill", MFD_CLOEXEC);
    if (file < 0) return false;
    bool good = write(file, pages, tile_bytes) == (ssize_t)tile_bytes;
    for (size_t at = tile_bytes; good && at < bytes; at += tile_bytes)
        good = mmap(pages + at, bytes - at < tile_bytes ? bytes - at : tile_bytes,
                    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED;
    close(file);
    return good;
}

void *pages_alloc_filled(size_t bytes, uint8_t fill) {
    char *pages = pages_alloc(bytes);
    if (!pages || !fill) return pages;
    size_t tile_bytes = 256 << 10; /* a process may have only so many mappings */
    while (tile_bytes < bytes / 256) tile_bytes *= 2;
    size_t first_bytes = bytes < 4 * tile_bytes ? bytes : tile_bytes;
    memset(pages, fill, first_bytes);
    if (first_bytes < bytes && !repeat_pages(pages, bytes, tile_bytes)) memset(pages, fill, bytes);
    return pages;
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

static size_t spare_size(size_t bytes) { return (size_t)2 << (63 - __builtin_clzll(bytes | 1)); }

void *pages_take(SparePages *spare, size_t bytes) {
    mutex_take(&spare->lock);
    void *pages = spare->bytes == spare_size(bytes) ? spare->pages : NULL;
    if (pages) spare->pages = NULL;
    mutex_give(&spare->lock);
    return pages ? pages : pages_alloc(spare_size(bytes));
}

void pages_give(SparePages *spare, void *pages, size_t bytes, size_t used_bytes) {
    if (!pages) return;
    memset(pages, 0, used_bytes);
    mutex_take(&spare->lock);
    pages_free(spare->pages, spare->bytes);
    spare->pages = pages, spare->bytes = spare_size(bytes);
    mutex_give(&spare->lock);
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
