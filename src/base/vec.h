/* Growable arrays and queues of fixed-size items. All zeros is an empty one, and running out of
 * memory is an ordinary result. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define VEC(Item)                                                                                  \
    struct {                                                                                       \
        __typeof__(Item) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Appends `n` unset items and gives the first, or NULL. Earlier items may move. */
#define VEC_GROW(vec, n)                                                                           \
    (vec_reserve(&(vec)->items, &(vec)->capacity, (vec)->count + (n),                              \
                 sizeof(__typeof__(*(vec)->items)))                                                \
         ? ((vec)->count += (n), (vec)->items + (vec)->count - (n))                                \
         : NULL)
#define VEC_PUSH(vec) VEC_GROW(vec, 1)
#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

bool vec_reserve(void *items_pointer, size_t *capacity, size_t needed, size_t item_bytes);

/* First in, first out. */
typedef struct Ring {
    char *items;
    size_t head, count, capacity;
} Ring;

void *ring_push(Ring *ring, size_t item_bytes);
void ring_free(Ring *ring);

static inline void *ring_at(const Ring *ring, size_t index, size_t item_bytes) {
    return ring->items + ((ring->head + index) & (ring->capacity - 1)) * item_bytes;
}

/* The item stays readable until the next push. */
static inline void *ring_pop(Ring *ring, size_t item_bytes) {
    void *item = ring_at(ring, 0, item_bytes);
    ring->head++;
    ring->count--;
    return item;
}

#endif
