/* determinism NAME: runs a kernel whose blocks could finish in any order, and prints as JSON the
 * report, the bits of the output, and the bits that the host gets by taking the blocks in order. */
#include <cubevec/kernel.h>

#include <stdio.h>
#include <string.h>

enum { N = 64, ROWS = 120, ROUNDS = 3 };

typedef struct {
    cv_ref x, y;
} Args;

static float x[ROWS][N], y[ROWS][N], expected[ROWS][N];

#define COPY(dst, dst_row, src, src_row)                                                           \
    (cv_copy(cv_at(dst, (int64_t)(dst_row)*N), cv_at(src, (int64_t)(src_row)*N), 1, N / 8),        \
     cv_barrier(CV_PIPE_ALL))

/* Low blocks take the longest, so that with several threads they end last. */
static cv_ref dawdle(void) {
    cv_ref scratch = cv_alloc("scratch", CV_UB, CV_FLOAT, 4096);
    for (int64_t i = 0; i < 100 / (1 + cv_block()); i++) cv_dup(scratch, 0, cv_count(4096));
    return cv_alloc("row", CV_UB, CV_FLOAT, N);
}

static void add_row(const Args *args, cv_ref row, int64_t to, int64_t from) {
    COPY(row, 0, args->x, from);
    cv_set_atomic(CV_ATOMIC_ADD);
    COPY(args->y, to, row, 0);
    cv_set_atomic(CV_ATOMIC_OFF);
}

static void expect_added(int to, const float *row) {
    for (int i = 0; i < N; i++) expected[to][i] += row[i];
}

static void atomics(const void *args) { add_row(args, dawdle(), 0, cv_block()); }

static void expect_atomics(int blocks) {
    for (int block = 0; block < blocks; block++) expect_added(0, x[block]);
}

/* After each round every block reads the sum so far. */
static void rounds(const void *arguments) {
    const Args *args = arguments;
    for (int64_t round = 0; round < ROUNDS; round++) {
        cv_ref row = dawdle();
        add_row(args, row, 0, round * cv_blocks() + cv_block());
        cv_sync_all();
        COPY(row, 0, args->y, 0);
        COPY(args->y, 1 + round * cv_blocks() + cv_block(), row, 0);
        cv_sync_all();
    }
}

static void expect_rounds(int blocks) {
    for (int round = 0; round < ROUNDS; round++) {
        for (int block = 0; block < blocks; block++) expect_added(0, x[round * blocks + block]);
        for (int block = 0; block < blocks; block++)
            expect_added(1 + round * blocks + block, expected[0]);
    }
}

/* Each block adds to the shared row and twice to its own, which it then copies. */
static void read_back(const void *arguments) {
    const Args *args = arguments;
    cv_ref row = dawdle();
    int64_t own = 1 + 2 * cv_block();
    add_row(args, row, 0, cv_block());
    add_row(args, row, own, own);
    add_row(args, row, own, own + 1);
    COPY(row, 0, args->y, own);
    COPY(args->y, own + 1, row, 0);
}

static void expect_read_back(int blocks) {
    expect_atomics(blocks);
    for (int own = 1; own < 2 * blocks; own += 2) {
        expect_added(own, x[own]);
        expect_added(own, x[own + 1]);
        expect_added(own + 1, expected[own]);
    }
}

/* Rows move one vector core down in each round, through y. */
static void rotate(const void *arguments) {
    const Args *args = arguments;
    int64_t own = 2 * cv_block() + cv_sub_block();
    cv_ref row = cv_is_vector() ? dawdle() : (cv_ref){0};
    if (cv_is_vector()) COPY(row, 0, args->x, own);
    for (int round = 0; round <= ROUNDS; round++) {
        if (cv_is_vector()) COPY(args->y, own, row, 0);
        cv_sync_all();
        if (cv_is_vector()) COPY(row, 0, args->y, (own + 1) % (2 * cv_blocks()));
        cv_sync_all();
    }
}

static void expect_rotate(int blocks) {
    for (int own = 0; own < 2 * blocks; own++) expect_added(own, x[(own + ROUNDS) % (2 * blocks)]);
}

/* Faults that a kernel survives, in every third, fourth and fifth block. */
static void findings(const void *arguments) {
    const Args *args = arguments;
    cv_ref row = dawdle();
    if (cv_block() % 5 == 4) cv_dup(cv_at(row, 1), 0, cv_count(8));
    cv_barrier(CV_PIPE_ALL);
    if (cv_block() % 3 == 2) cv_dup(row, 0, cv_count(N));
    if (cv_block() % 4 == 3) cv_set_flag(CV_PIPE_V, CV_PIPE_MTE2, 0);
    add_row(args, row, 0, cv_block());
}

/* Block 5 stops, late, and blocks 6 and 9 stop at once. */
static void fatal(const void *arguments) {
    const Args *args = arguments;
    if (cv_block() == 6) cv_wait_flag(CV_PIPE_V, CV_PIPE_S, 0);
    if (cv_block() == 9) cv_alloc("huge", CV_UB, CV_FLOAT, 1 << 20);
    findings(args);
    if (cv_block() == 5) cv_read_float(cv_at(args->x, ROWS * N));
}

static void expect_fatal(int blocks) { (void)blocks, expect_atomics(6); }

/* Neighbours store the same values to one row, and every block reads the last block's. */
static void racing(const void *arguments) {
    const Args *args = arguments;
    cv_ref row = dawdle();
    COPY(row, 0, args->x, cv_block() / 2);
    COPY(args->y, cv_block() / 2, row, 0);
    COPY(row, 0, args->y, (cv_blocks() - 1) / 2);
}

static void expect_racing(int blocks) {
    for (int row = 0; row < blocks / 2; row++) expect_added(row, x[row]);
}

static const struct Entry {
    const char *name;
    cv_kernel *kernel;
    void (*expect)(int blocks);
    cv_cores cores;
    int blocks;
} entries[] = {
    {"atomics", atomics, expect_atomics, CV_VECTOR, 120},
    {"rounds", rounds, expect_rounds, CV_VECTOR, 37},
    {"read_back", read_back, expect_read_back, CV_VECTOR, 55},
    {"rotate", rotate, expect_rotate, CV_MIX, 20},
    {"findings", findings, expect_atomics, CV_VECTOR, 60},
    {"fatal", fatal, expect_fatal, CV_VECTOR, 60},
    {"racing", racing, expect_racing, CV_VECTOR, 30},
};

static void print_bits(const char *name, const void *data) {
    printf("\"%s\": \"", name);
    for (size_t i = 0; i < sizeof y; i++) printf("%02x", ((const uint8_t *)data)[i]);
    printf("\", ");
}

static void run(const struct Entry *entry) {
    cv_launch *launch = cv_launch_new(entry->name);
    Args args = {.x = cv_input(launch, "x", x, CV_FLOAT, ROWS, N)};
    args.y = cv_output(launch, "y", y, CV_FLOAT, ROWS, N);
    cv_launch_run(launch, entry->kernel, &args, entry->cores, entry->blocks);
    entry->expect(entry->blocks);
    printf("{");
    print_bits("output", y);
    print_bits("expected", expected);
    printf("\"report\": %s}\n", cv_launch_json(launch));
    cv_launch_free(launch);
}

int main(int argc, char **argv) {
    /* Of many magnitudes, so that the order of a sum shows in its bits. */
    uint32_t state = 1;
    for (int i = 0; i < ROWS * N; i++) {
        state = state * 1664525 + 1013904223;
        x[i / N][i % N] = ((float)(state >> 8) - 8388607.5F) / (float)(1 << i % 17);
    }
    for (size_t i = 0; argc == 2 && i < sizeof entries / sizeof *entries; i++) {
        if (strcmp(entries[i].name, argv[1]) != 0) continue;
        run(&entries[i]);
        return 0;
    }
    return 2;
}
