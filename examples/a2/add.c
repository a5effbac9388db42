/* The smallest kernel: z = x + y, with one row on each vector core.
 *
 *     cubevec run examples/a2/add.c
 */
#include <cubevec/kernel.h>

#include <stdio.h>

enum { ROWS = 8, COLS = 1000 };

typedef struct {
    cv_ref x, y, z;
} Args;

static void add(const void *arguments) {
    const Args *args = arguments;
    int64_t start = cv_block() * COLS;
    cv_ref a = cv_alloc("a", CV_UB, CV_FLOAT, COLS);
    cv_ref b = cv_alloc("b", CV_UB, CV_FLOAT, COLS);

    /* Loads run on pipe MTE2, arithmetic on V and stores on MTE3, all at the same time. A flag
     * makes one pipe wait for another. */
    cv_copy_pad(a, cv_at(args->x, start), 1, COLS * sizeof(float));
    cv_copy_pad(b, cv_at(args->y, start), 1, COLS * sizeof(float));
    cv_set_flag(CV_PIPE_MTE2, CV_PIPE_V, 0);

    cv_wait_flag(CV_PIPE_MTE2, CV_PIPE_V, 0);
    cv_add(a, a, b, cv_count(COLS));
    cv_set_flag(CV_PIPE_V, CV_PIPE_MTE3, 0);

    cv_wait_flag(CV_PIPE_V, CV_PIPE_MTE3, 0);
    cv_copy_pad(cv_at(args->z, start), a, 1, COLS * sizeof(float));
}

int main(void) {
    static float x[ROWS * COLS], y[ROWS * COLS], z[ROWS * COLS];
    for (int i = 0; i < ROWS * COLS; i++) {
        x[i] = (float)i;
        y[i] = 1.0F / (float)(i + 1);
    }

    cv_launch *launch = cv_launch_new("add");
    Args args = {
        cv_input(launch, "x", x, CV_FLOAT, ROWS, COLS),
        cv_input(launch, "y", y, CV_FLOAT, ROWS, COLS),
        cv_output(launch, "z", z, CV_FLOAT, ROWS, COLS),
    };
    cv_status status = cv_launch_run(launch, add, &args, CV_VECTOR, ROWS);
    cv_launch_free(launch);

    int wrong = 0;
    for (int i = 0; i < ROWS * COLS; i++) wrong += z[i] != x[i] + y[i];
    printf("add: %d of %d values wrong\n", wrong, ROWS * COLS);
    return status != CV_OK || wrong;
}
