/* Bad arguments and faulty kernels give clear errors, and leave the process fit for the next
 * launch. */
#include "fixture.h"

#include <fenv.h>
#include <pthread.h>
#include <string.h>

static void next_launch_works(void) {
    cv_launch *launch = cv_launch_new("next");
    EXPECT(run_add_rows(launch, false) == CV_OK);
    EXPECT(!cv_launch_finding(launch, 0) && !*cv_launch_error(launch) && !*cv_launch_text(launch));
    cv_launch_free(launch);
}

static void expect_failure(cv_launch *launch, cv_status got, cv_status wanted, const char *words) {
    if (got != wanted || !strstr(cv_launch_error(launch), words) ||
        !strstr(cv_launch_text(launch), words)) {
        fprintf(stderr, "wanted status %d and '%s', got %d and '%s'\n", wanted, words, got,
                cv_launch_error(launch));
        failures++;
    }
    cv_launch_free(launch);
    next_launch_works();
}

/* After `setup` on a new launch, a run of an empty kernel must fail with these words. */
#define AFTER(setup, status, words)                                                                \
    do {                                                                                           \
        cv_launch *launch = cv_launch_new("bad");                                                  \
        setup;                                                                                     \
        expect_failure(launch, cv_launch_run(launch, nothing, NULL, CV_MIX, 1), status, words);    \
    } while (0)

static void run_fails(cv_kernel *kernel, const void *args, cv_cores cores, int64_t blocks,
                      cv_status status, const char *words) {
    cv_launch *launch = cv_launch_new("bad");
    expect_failure(launch, cv_launch_run(launch, kernel, args, cores, blocks), status, words);
}

static void bad_arguments(void) {
    float data[8];
    AFTER(cv_input(launch, "x", NULL, CV_FLOAT, 1, 8), CV_BAD_ARGUMENT, "the data of x is NULL");
    AFTER(cv_output(launch, NULL, data, CV_FLOAT, 1, 8), CV_BAD_ARGUMENT, "name is NULL");
    AFTER(cv_output(launch, "y", data, (cv_dtype)99, 1, 8), CV_BAD_ARGUMENT, "y has no valid type");
    AFTER(cv_output(launch, "y", data, CV_FLOAT, -1, 8), CV_BAD_ARGUMENT, "is negative");
    AFTER(cv_input(launch, "x", data, CV_FLOAT, INT64_MAX, 2), CV_BAD_ARGUMENT, "overflows");
    AFTER(cv_input(launch, "x", data, CV_FLOAT, INT64_MAX / 2, 1), CV_BAD_ARGUMENT, "overflows");
    AFTER(cv_workspace(launch, "w", CV_FLOAT, 1 << 22, 1 << 23), CV_NO_MEMORY,
          "bytes of workspace w");
    AFTER(cv_launch_set(launch, "chip", "a9"), CV_BAD_ARGUMENT, "unknown chip 'a9'");

    AFTER(cv_launch_set(launch, "threads", "0"), CV_BAD_ARGUMENT, "from 1 to 1024");
    AFTER(cv_launch_set(launch, "colour", "on"), CV_BAD_ARGUMENT, "unknown option 'colour'");
    AFTER(cv_launch_set(launch, "werror", NULL), CV_BAD_ARGUMENT, "value is NULL");
    AFTER(cv_launch_set(launch, "json", "/no/such/folder/x"), CV_BAD_ARGUMENT, "cannot write");
    AFTER(cv_alloc("early", CV_UB, CV_FLOAT, 8), CV_BAD_ARGUMENT, "outside a kernel, at");
    run_fails(NULL, NULL, CV_MIX, 1, CV_BAD_ARGUMENT, "the kernel is NULL");
    run_fails(nothing, NULL, CV_MIX, 0, CV_BAD_ARGUMENT, "1 to 65535 blocks, not 0");
    run_fails(nothing, NULL, CV_CUBE, 65536, CV_BAD_ARGUMENT, "not 65536");
    run_fails(nothing, NULL, (cv_cores)0, 1, CV_BAD_ARGUMENT, "cores is 0");

    EXPECT(run_add_rows(NULL, false) == CV_BAD_ARGUMENT);
    EXPECT(cv_launch_set(NULL, "chip", "a2") == CV_BAD_ARGUMENT && !cv_launch_finding(NULL, 0));
    EXPECT(strstr(cv_launch_error(NULL), "NULL") && !cv_finding_site_at(NULL, 0));
    cv_launch_free(NULL);
}

static void copies_from(const void *ref) {
    cv_copy(cv_alloc("tile", CV_UB, CV_FLOAT, 8), *(const cv_ref *)ref, 1, 1);
}
static void waits_for_ever(const void *args) { (void)args, cv_wait_flag(CV_PIPE_V, CV_PIPE_S, 0); }
static void issues_unknown(const void *args) { cv_issue(CV_HERE, (cv_opcode)999, args, 0); }
static void issues_other_fields(const void *args) { cv_issue(CV_HERE, CV_OP_COPY, args, 8); }
static void allocates_too_much(const void *args) {
    (void)args, cv_alloc("huge", CV_UB, CV_FLOAT, INT64_MAX);
}

static void launches_within(const void *args) {
    (void)args;
    cv_launch *inner = cv_launch_new("inner");
    EXPECT(cv_launch_run(inner, nothing, NULL, CV_CUBE, 1) == CV_BAD_ARGUMENT);
    EXPECT(strstr(cv_launch_error(inner), "a kernel cannot run a launch"));
    cv_launch_free(inner);
}

static void faulty_kernels(void) {
    float data[8] = {0};
    cv_launch *other = cv_launch_new("other");
    cv_ref foreign = cv_input(other, "x", data, CV_FLOAT, 1, 8);
    run_fails(copies_from, &foreign, CV_VECTOR, 9, CV_KERNEL_ERROR, "not a buffer of this launch");
    run_fails(copies_from, &(cv_ref){0}, CV_VECTOR, 9, CV_KERNEL_ERROR, "src is missing");
    run_fails(waits_for_ever, NULL, CV_VECTOR, 9, CV_KERNEL_ERROR, "V-to-S flag 0");
    run_fails(issues_unknown, data, CV_CUBE, 1, CV_KERNEL_ERROR, "no instruction 999");
    run_fails(issues_other_fields, data, CV_CUBE, 1, CV_KERNEL_ERROR, "not the fields of copy");
    run_fails(allocates_too_much, NULL, CV_VECTOR, 1, CV_KERNEL_ERROR, "huge cannot have");

    /* A launch runs again after a fault, and forgets its findings. */
    cv_ref far = cv_at(cv_at(foreign, INT64_MAX), INT64_MAX);
    EXPECT(cv_launch_run(other, copies_from, &far, CV_VECTOR, 2) == CV_KERNEL_ERROR);
    const cv_finding *finding = cv_launch_finding(other, 0);
    EXPECT(finding && strcmp(finding->code, "out-of-bounds") == 0 && !cv_launch_finding(other, 1));
    const cv_finding_site *site = cv_finding_site_at(finding, 0);
    EXPECT(site && strcmp(site->file, __FILE__) == 0 && strcmp(site->core, "vector 0") == 0);
    EXPECT(cv_launch_run(other, copies_from, &foreign, CV_VECTOR, 2) == CV_OK &&
           !cv_launch_finding(other, 0));
    EXPECT(cv_launch_run(other, launches_within, NULL, CV_CUBE, 1) == CV_OK);
    cv_launch_free(other);
}

static void *launch_repeatedly(void *unused) {
    for (int i = 0; i < 10; i++) next_launch_works();
    return unused;
}

static void side_by_side(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        EXPECT(pthread_create(&threads[i], NULL, launch_repeatedly, NULL) == 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void adds_a_little(const void *out) {
    cv_ref x = cv_alloc("x", CV_UB, CV_FLOAT, 8);
    cv_dup(x, 1, cv_count(8));
    cv_adds(x, x, 0x1p-30, cv_count(8));
    cv_write_float(*(const cv_ref *)out, cv_read_float(x));
}

static void host_rounding_is_kept_apart(void) {
    float result = 0;
    cv_launch *launch = cv_launch_new("rounding");
    cv_ref out = cv_output(launch, "out", &result, CV_FLOAT, 1, 1);
    fesetround(FE_UPWARD);
    EXPECT(cv_launch_run(launch, adds_a_little, &out, CV_VECTOR, 1) == CV_OK);
    EXPECT(fegetround() == FE_UPWARD && result == 1);
    fesetround(FE_TONEAREST);
    cv_launch_free(launch);
}

static void chips_set_the_blocks(void) {
    cv_launch *launch = cv_launch_new("chips");
    EXPECT(cv_launch_max_blocks(launch, CV_MIX) == 20 &&
           cv_launch_max_blocks(launch, CV_VECTOR) == 40);
    EXPECT(cv_launch_set(launch, "chip", "ASCEND910b1") == CV_OK &&
           cv_launch_max_blocks(launch, CV_CUBE) == 24);
    EXPECT(cv_launch_set(launch, "cores", "3") == CV_OK &&
           cv_launch_max_blocks(launch, CV_MIX) == 3);
    cv_launch_free(launch);
}

enum { MANY_TENSORS = 12 };

typedef struct {
    cv_ref tensors[MANY_TENSORS];
    int ordered, loaded;
} ManyTensors;

/* A barrier covers the stores to the first few. */
static void stores_to_many(const void *arguments) {
    const ManyTensors *args = arguments;
    cv_ref ones = cv_alloc("ones", CV_UB, CV_FLOAT, 8), back = cv_alloc("back", CV_UB, CV_FLOAT, 8);
    cv_dup(ones, 1, cv_count(8)), cv_barrier(CV_PIPE_ALL);
    for (int i = 0; i < MANY_TENSORS; i++) {
        if (i == args->ordered) cv_barrier(CV_PIPE_ALL);
        cv_copy(args->tensors[i], ones, 1, 1);
    }
    cv_copy(back, args->tensors[args->loaded], 1, 1);
}

static void races_are_told_apart_among_many_tensors(void) {
    for (int i = 0; i < MANY_TENSORS * MANY_TENSORS; i++) {
        cv_launch *launch = cv_launch_new("many");
        ManyTensors args = {.ordered = i / MANY_TENSORS, .loaded = i % MANY_TENSORS};
        for (int t = 0; t < MANY_TENSORS; t++)
            args.tensors[t] = cv_workspace(launch, "tensor", CV_FLOAT, 1, 8);
        cv_launch_run(launch, stores_to_many, &args, CV_VECTOR, 1);
        const cv_finding *finding = cv_launch_finding(launch, 0);
        EXPECT(args.loaded < args.ordered ? !finding : finding && !strcmp(finding->code, "race"));
        cv_launch_free(launch);
    }
}

int main(void) {
    bad_arguments();
    faulty_kernels();
    side_by_side();
    host_rounding_is_kept_apart();
    chips_set_the_blocks();
    races_are_told_apart_among_many_tensors();
    return failures != 0;
}
