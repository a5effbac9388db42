/* Issues one instruction many times on operands in UB, for vector_calls.py. */
#include <cubevec/kernel.h>

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MOST_OPERANDS = 6, WARMING_CALLS = 2 };

typedef struct {
    int64_t field_offset; /* of its cv_ref among the instruction's fields */
    int64_t dtype;
    const void *data;
    int64_t blocks;
    int64_t block_stride, repeat_stride; /* both 0 for a dense operand */
} Operand;

typedef struct {
    int64_t opcode;
    uint8_t *fields;
    int64_t fields_bytes;
    uint64_t mask[2];
    int64_t calls, operand_count;
    Operand operands[MOST_OPERANDS];
    double seconds;              /* of this thread, for all the calls */
    char code[32], message[256]; /* of the first finding */
} Call;

typedef struct {
    Call *call;
    cv_ref inputs[MOST_OPERANDS];
} Args;

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void load_operand(Call *call, const Operand *operand, cv_ref input) {
    cv_ref ref = cv_alloc("operand", CV_UB, CV_UINT8, operand->blocks * 32);
    cv_copy(ref, input, 1, operand->blocks);
    ref = cv_as(ref, (cv_dtype)operand->dtype);
    if (operand->repeat_stride)
        ref = cv_strided(ref, operand->block_stride, operand->repeat_stride);
    memcpy(call->fields + operand->field_offset, &ref, sizeof ref);
}

/* Each call writes what the last one wrote, so a barrier goes with it. */
static void issue(const Call *call, int64_t calls) {
    for (int64_t i = 0; i < calls; i++) {
        cv_issue(CV_HERE, (cv_opcode)call->opcode, call->fields, (size_t)call->fields_bytes);
        cv_barrier(CV_PIPE_V);
    }
}

static void kernel(const void *arguments) {
    const Args *args = arguments;
    Call *call = args->call;
    for (int64_t i = 0; i < call->operand_count; i++)
        load_operand(call, &call->operands[i], args->inputs[i]);
    cv_barrier(CV_PIPE_ALL);
    cv_set_mask(call->mask[1], call->mask[0]);
    issue(call, WARMING_CALLS);
    double start = thread_seconds();
    issue(call, call->calls);
    call->seconds = thread_seconds() - start;
    cv_reset_mask();
}

/* False if there is a finding. */
CV_API bool bench_call(const char *chip, Call *call) {
    cv_launch *launch = cv_launch_new("call");
    cv_launch_set(launch, "chip", chip);
    cv_launch_set(launch, "threads", "1");
    Args args = {.call = call};
    for (int64_t i = 0; i < call->operand_count; i++)
        args.inputs[i] = cv_input(launch, "input", call->operands[i].data, CV_UINT8, 1,
                                  call->operands[i].blocks * 32);
    cv_status status = cv_launch_run(launch, kernel, &args, CV_VECTOR, 1);
    const cv_finding *finding = cv_launch_finding(launch, 0);
    bool is_clean = status == CV_OK && !finding;
    snprintf(call->code, sizeof call->code, "%s", finding ? finding->code : "");
    snprintf(call->message, sizeof call->message, "%s",
             finding ? finding->message : cv_launch_error(launch));
    cv_launch_free(launch);
    return is_clean;
}
