/* What the engine asks of the operating system, beyond threads. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed memory whose untouched pages cost nothing; NULL if there is none. */
void *pages_alloc(size_t bytes);
/* The same, but every byte holds `fill`. */
void *pages_alloc_filled(size_t bytes, uint8_t fill);
/* Zeroed, with that many bytes on each side that nothing can use. Free all three together. */
void *pages_alloc_between(size_t bytes, size_t margin_bytes);
/* The same for a table that each launch needs, and of which it may use only the start. Mapping a
 * large one costs as much as a short launch, so the latest waits in `spare`, zeroed again. */
typedef struct SparePages {
    pthread_mutex_t lock;
    void *pages;
    size_t bytes;
} SparePages;
void *pages_take(SparePages *spare, size_t bytes);
void pages_give(SparePages *spare, void *pages, size_t bytes, size_t used_bytes);
void pages_free(void *pages, size_t bytes);

/* The CPUs that this process may run on. */
int usable_cpus(void);

/* Whether a debugger holds this process. */
bool is_debugged(void);

/* One that can move its cursor and show colours. */
bool stderr_is_terminal(void);

/* Copies bytes that another thread may be writing, for a caller that then finds out whether one
 * was. No later read is made before it. */
void copy_racing(void *to, const void *from, size_t bytes);

/* For a mutex that is taken on a core's fiber, which must not be abandoned while it holds one. */
void mutex_take(pthread_mutex_t *mutex);
void mutex_give(pthread_mutex_t *mutex);
bool holds_a_mutex(void);

#endif
