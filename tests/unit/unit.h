/* What the unit tests share: a check that says where it failed, and seeded random numbers. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (condition) break;                                                                      \
        fprintf(stderr, "%s:%d: %s fails: ", __FILE__, __LINE__, #condition);                      \
        fprintf(stderr, __VA_ARGS__);                                                              \
        fprintf(stderr, "\n");                                                                     \
        exit(1);                                                                                   \
    } while (0)

/* The high bits of a linear congruential generator, which are its good ones. */
static inline uint32_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(state >> 32);
}

static inline int64_t between(int64_t lowest, int64_t highest) {
    return lowest + random_bits() % (highest - lowest + 1);
}

#endif
