/* Fails each allocation of a launch in turn, once and for good. The launch must then either work or
 * say that memory ran out, and never pass a faulty kernel. LeakSanitizer watches the clean-up. */
#include "fixture.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

static atomic_long countdown;
static bool stays_out;

static bool fails(void) {
    long left = countdown--;
    return left == 0 || (left < 0 && stays_out);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names */
#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters { return fails() ? (failure) : __real_##name arguments; }
WRAP(void *, malloc, NULL, (size_t n), (n))
WRAP(void *, calloc, NULL, (size_t n, size_t size), (n, size))
WRAP(void *, realloc, NULL, (void *old, size_t n), (old, n))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t n), (alignment, n))
WRAP(char *, strdup, NULL, (const char *s), (s))
WRAP(char *, strndup, NULL, (const char *s, size_t n), (s, n))
WRAP(void *, mmap, MAP_FAILED, (void *a, size_t n, int p, int f, int d, off_t o),
     (a, n, p, f, d, o))
WRAP(int, pthread_create, EAGAIN, (pthread_t * t, void *a, void *(*f)(void *), void *x),
     (t, a, f, x))
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

/* Gives whether the launch made as many allocations as that. */
static bool try_failing(long allocation, bool races) {
    countdown = allocation;
    cv_launch *launch = cv_launch_new("short of memory");
    if (!launch) return true;
    cv_launch_set(launch, "threads", "2");
    cv_launch_set(launch, "ignore", "race:other.c:1");
    cv_status status = run_add_rows(launch, races);
    bool reached = countdown < 0;
    if (status == CV_NO_MEMORY)
        EXPECT(reached && strstr(cv_launch_error(launch), "memory"));
    else
        EXPECT(status == (races ? CV_KERNEL_ERROR : CV_OK));
    EXPECT(cv_launch_text(launch) && cv_launch_json(launch));
    cv_launch_free(launch);
    return reached;
}

int main(void) {
    for (int variant = 0; variant < 4; variant++) {
        long allocation = 0;
        stays_out = variant & 1;
        while (try_failing(allocation, variant & 2)) allocation++;
        EXPECT(allocation > 40);
    }
    return failures != 0;
}
