/* An assertion that counts, and a small kernel that uses most of the machine. */
#ifndef TESTS_API_FIXTURE_H
#define TESTS_API_FIXTURE_H

#include <cubevec/kernel.h>

#include <stdatomic.h>
#include <stdio.h>

static atomic_int failures;

static void expect(bool holds, const char *file, int line, const char *condition) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s\n", file, line, condition);
    failures++;
}
#define EXPECT(condition) expect(condition, __FILE__, __LINE__, #condition)

enum { BLOCKS = 3, WIDTH = 64 };

typedef struct {
    cv_ref x, sum, staging;
    bool races;
} Args;

static void nothing(const void *args) { (void)args; }

/* sum += 2 * each row of x, by way of a neighbour's row of the workspace. */
static void add_rows(const void *arguments) {
    const Args *args = arguments;
    cv_ref row = cv_alloc("row", CV_UB, CV_FLOAT, WIDTH);
    if (!args->races) cv_wait_flag(CV_PIPE_MTE2, CV_PIPE_V, 0); /* before its set, so V queues */
    cv_muls(row, row, 2, cv_count(WIDTH));
    cv_call(nothing, args, sizeof *args);
    cv_copy(row, cv_at(args->x, cv_block() * WIDTH), 1, WIDTH / 8);
    if (!args->races) cv_set_flag(CV_PIPE_MTE2, CV_PIPE_V, 0);
    cv_barrier(CV_PIPE_ALL);
    cv_copy(cv_at(args->staging, cv_block() * WIDTH), row, 1, WIDTH / 8);
    cv_sync_all();
    cv_copy(row, cv_at(args->staging, (cv_block() + 1) % BLOCKS * WIDTH), 1, WIDTH / 8);
    cv_barrier(CV_PIPE_ALL);
    cv_set_atomic(CV_ATOMIC_ADD);
    cv_copy(args->sum, row, 1, WIDTH / 8);
    cv_set_atomic(CV_ATOMIC_OFF);
}

/* Runs it twice, and checks the values whenever it says that all is well. */
static cv_status run_add_rows(cv_launch *launch, bool races) {
    float x[BLOCKS * WIDTH];
    float sum[WIDTH] = {0};
    for (int i = 0; i < BLOCKS * WIDTH; i++) x[i] = (float)i;
    Args args = {cv_input(launch, "x", x, CV_FLOAT, BLOCKS, WIDTH),
                 cv_output(launch, "sum", sum, CV_FLOAT, 1, WIDTH),
                 cv_workspace(launch, "staging", CV_FLOAT, BLOCKS, WIDTH), races};
    cv_status status = cv_launch_run(launch, add_rows, &args, CV_VECTOR, BLOCKS);
    if (status == CV_OK) status = cv_launch_run(launch, add_rows, &args, CV_VECTOR, BLOCKS);
    for (int i = 0; i < WIDTH && status == CV_OK; i++) EXPECT(sum[i] == (float)(12 * (i + WIDTH)));
    return status;
}

#endif
