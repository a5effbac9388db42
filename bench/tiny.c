/* tiny COUNT: issues so many of vectors.c's tiny instructions, for callgrind. */
#include <stdint.h>
#include <stdlib.h>

int bench_tiny(const float *x, float *z, int64_t count);

enum { FLOATS_AN_INSTRUCTION = 8 };

int main(int argc, char **argv) {
    int64_t floats = argc == 2 ? strtoll(argv[1], NULL, 10) * FLOATS_AN_INSTRUCTION : 0;
    float *x = calloc(2 * (size_t)floats + 1, sizeof *x);
    int issued = x ? bench_tiny(x, x + floats, floats) : 0;
    free(x);
    return !issued;
}
