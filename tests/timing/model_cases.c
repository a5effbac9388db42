/* model_cases NAME COUNT BLOCKS: runs one small kernel with a profile, and prints the report. */
#include <cubevec/kernel.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 128, TILE = SIDE * SIDE, CHUNK = 8192, ROWS = 1024 };

static int64_t count;
static cv_ref x, signal;

static void order(cv_pipe from, cv_pipe to) {
    cv_set_flag(from, to, 0);
    cv_wait_flag(from, to, 0);
}

static void multiply(cv_dtype factors, cv_dtype sums) {
    cv_ref a = cv_alloc("a", CV_L0A, factors, TILE), b = cv_alloc("b", CV_L0B, factors, TILE);
    cv_ref c = cv_alloc("c", CV_L0C, sums, TILE);
    for (int64_t i = 0; i < count; i++) cv_mmad(c, a, b, SIDE, SIDE, SIDE);
}

static void mmad_half(void) { multiply(CV_HALF, CV_FLOAT); }
static void mmad_int8(void) { multiply(CV_INT8, CV_INT32); }
static void mmad_float(void) { multiply(CV_FLOAT, CV_FLOAT); }

static void to_l0(cv_memory memory) {
    cv_ref from = cv_alloc("from", CV_L1, CV_HALF, TILE),
           to = cv_alloc("to", memory, CV_HALF, TILE);
    for (int64_t i = 0; i < count; i++) cv_l1_to_l0(to, from, SIDE, SIDE);
}

static void to_l0a(void) { to_l0(CV_L0A); }
static void to_l0b(void) { to_l0(CV_L0B); }

static cv_ref chunk(void) { return cv_alloc("chunk", CV_UB, CV_FLOAT, CHUNK); }

static void exps(void) {
    cv_ref a = chunk();
    for (int64_t i = 0; i < count; i++) cv_exp(a, a, cv_count(CHUNK));
}

static void copies(void) {
    cv_ref a = chunk(), b = chunk();
    for (int64_t i = 0; i < count; i++) cv_copy(b, a, 1, 8);
}

static void exps_and_copies(void) {
    exps();
    copies();
}

static void load(cv_ref to, int64_t row) { cv_copy(to, cv_at(x, row * CHUNK), 1, CHUNK / 8); }

static void loads(void) {
    cv_ref a = chunk();
    for (int64_t i = 0; i < count; i++) load(a, cv_block() * count + i);
}

static void rereads(void) {
    cv_ref a = chunk();
    for (int64_t i = 0; i < count; i++) load(a, cv_block());
}

static void side_by_side(void) {
    exps();
    loads();
}

static void in_turn(void) {
    exps();
    order(CV_PIPE_V, CV_PIPE_MTE2);
    loads();
}

static void waits_twice(void) {
    cv_ref a = chunk(), b = chunk();
    load(a, 0);
    cv_set_flag(CV_PIPE_MTE2, CV_PIPE_V, 0);
    cv_set_flag(CV_PIPE_MTE2, CV_PIPE_V, 1);
    cv_wait_flag(CV_PIPE_MTE2, CV_PIPE_V, 0); /* needed */
    cv_wait_flag(CV_PIPE_MTE2, CV_PIPE_V, 1); /* needless */
    if (count) load(a, 1);
    cv_exp(b, a, cv_count(CHUNK));
}

/* Each barrier ends with the load, which is slower than the fill. The event's last wait is idle. */
static void barriers(void) {
    cv_ref a = chunk(), b = chunk();
    cv_new_preset_event(CV_PIPE_V, CV_PIPE_MTE2, 1);
    for (int64_t i = 0; i < count; i++) {
        cv_dup(a, 1, cv_count(64));
        cv_copy(b, cv_at(x, i * CHUNK), 1, CHUNK / 8); /* slow load */
        cv_barrier(CV_PIPE_ALL);                       /* all */
    }
}

/* Only the last block has work before the meeting, and only the first after it. */
static void meets(void) {
    if (cv_block() == 3) exps();
    cv_sync_all();
    if (cv_block() == 0) exps();
}

/* Block 1 polls for a store that block 0 makes after its work, and then does its own. */
static void polls(void) {
    cv_ref done = cv_uncached(signal);
    while (cv_block() == 1 && !cv_read_int(done)) continue;
    exps();
    cv_barrier(CV_PIPE_ALL);
    if (cv_block() == 0) cv_write_int(done, 1);
}

/* All cores read the same rows. */
static void crowds(void) {
    cv_ref a = chunk();
    for (int64_t i = 0; i < count; i++) cv_copy(a, cv_at(x, i * CHUNK), 1, CHUNK / 8);
}

static void crowds_after_prologue(void) {
    cv_ref a = cv_alloc("a", CV_UB, CV_FLOAT, 8);
    for (int64_t i = 0; i < cv_block() % 4; i++)
        cv_copy(a, cv_at(x, (ROWS - 1) * (int64_t)CHUNK), 1, 1);
    crowds();
}

static const struct {
    const char *name;
    void (*body)(void);
    cv_cores cores;
} cases[] = {
#define ROW(name, cores)                                                                           \
    { #name, name, cores }
    ROW(mmad_half, CV_CUBE),      ROW(mmad_int8, CV_CUBE),
    ROW(mmad_float, CV_CUBE),     ROW(to_l0a, CV_CUBE),
    ROW(to_l0b, CV_CUBE),         ROW(exps, CV_VECTOR),
    ROW(loads, CV_VECTOR),        ROW(rereads, CV_VECTOR),
    ROW(side_by_side, CV_VECTOR), ROW(in_turn, CV_VECTOR),
    ROW(meets, CV_VECTOR),        ROW(waits_twice, CV_VECTOR),
    ROW(polls, CV_VECTOR),        ROW(barriers, CV_VECTOR),
    ROW(crowds, CV_VECTOR),       ROW(crowds_after_prologue, CV_VECTOR),
    ROW(copies, CV_VECTOR),       ROW(exps_and_copies, CV_VECTOR)};

static void kernel(const void *chosen) { cases[*(const size_t *)chosen].body(); }

int main(int argc, char **argv) {
    static float values[ROWS * CHUNK];
    for (size_t chosen = 0; argc == 4 && chosen < sizeof cases / sizeof *cases; chosen++) {
        if (strcmp(cases[chosen].name, argv[1]) != 0) continue;
        count = strtol(argv[2], NULL, 10);
        cv_launch *launch = cv_launch_new(argv[1]);
        cv_launch_set(launch, "profile", "on");
        x = cv_input(launch, "x", values, CV_FLOAT, ROWS, CHUNK);
        int32_t flag = 0;
        signal = cv_output(launch, "signal", &flag, CV_INT32, 1, 1);
        cv_launch_run(launch, kernel, &chosen, cases[chosen].cores, strtol(argv[3], NULL, 10));
        puts(cv_launch_json(launch));
        cv_launch_free(launch);
        return 0;
    }
    return 2;
}
