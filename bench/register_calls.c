/* For each call of registers.h, a vector function that makes it on 4,096 elements of UB, as a user
 * would: load, call, store. register_calls.py chooses the types and the modes, and sends a
 * Request for each timing. */
#include <cubevec/kernel.h>

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ELEMENTS = 4096, BUFFER_BYTES = 8 * ELEMENTS + 256, MASK_BYTES = 32, INPUTS = 3 };

/* register_calls.py has the same struct. */
typedef struct {
    int32_t dtype; /* of a, and of the others unless they are given */
    int32_t b_dtype, dst_dtype;
    int32_t choices[3]; /* the call's operation, modes and options, in the order of its axes */
    int32_t lanes;      /* the elements that one pass deals with */
    int32_t step;       /* and those that it moves on by in memory, where that differs */
    int32_t load_mode, store_mode; /* around a call whose lanes are wider than its elements */
} Variant;

typedef struct {
    Variant is;
    cv_ref a, b, dst, bits;
    cv_ref a_bytes, b_bytes, dst_bytes; /* for masks */
} Row;

#define ROW(name) static void name(const Row *row)
/* Declares the pass's number `i`, and its first element `at`. */
#define EACH_PASS for (int64_t i = 0, at = 0; at < ELEMENTS; i++, at += row->is.lanes)
#define TYPE ((cv_dtype)row->is.dtype)
#define CHOICE(n) (row->is.choices[n])
#define LOAD(reg, from) cv_reg_load(&(reg), cv_at(row->from, at), CV_LOAD_NORMAL)
#define STORE(reg) cv_reg_store(cv_at(row->dst, at), &(reg), CV_STORE_NORMAL, NULL)
#define LOAD_MASK(mask) cv_mask_load(&(mask), cv_at(row->bits, i *MASK_BYTES), CV_LOAD_NORMAL)
#define STORE_MASK(mask)                                                                           \
    cv_mask_store(cv_at(row->dst_bytes, i *MASK_BYTES), &(mask), CV_STORE_NORMAL)

/* ---- Arithmetic ---- */

static int sources_of(cv_vector_op op) {
#define SOURCES(constant, name, sources, scalar) sources,
    static const int table[] = {CV_VECTOR_OPS_(SOURCES)};
    return table[op];
}

static bool reads_dst(const Row *row) {
    return CHOICE(0) == CV_MUL_ADD_DST || CHOICE(0) == CV_MUL_DST_ADD || CHOICE(1) & CV_MERGE_LANES;
}

ROW(reg_compute) {
    cv_reg x, y, z;
    cv_mask m;
    bool binary = sources_of(CHOICE(0)) == 2, reads = reads_dst(row),
         merges = CHOICE(1) & CV_MERGE_LANES;
    EACH_PASS {
        LOAD(x, a);
        if (binary) LOAD(y, b);
        if (reads) LOAD(z, b);
        if (merges) LOAD_MASK(m);
        cv_reg_binary(CHOICE(0), TYPE, &z, &x, binary ? &y : NULL, merges ? &m : NULL, CHOICE(1));
        STORE(z);
    }
}

ROW(reg_scalar) {
    cv_reg x, z;
    cv_mask m;
    bool reads = reads_dst(row), merges = CHOICE(1) & CV_MERGE_LANES;
    EACH_PASS {
        if (CHOICE(0) != CV_MOVE) LOAD(x, a);
        if (reads) LOAD(z, b);
        if (merges) LOAD_MASK(m);
        cv_reg_scalar(CHOICE(0), TYPE, &z, &x, 3, merges ? &m : NULL, CHOICE(1));
        STORE(z);
    }
}

ROW(reg_dup_bits) {
    cv_reg z;
    EACH_PASS {
        cv_reg_dup_bits(TYPE, &z, 0x3131313131313131);
        STORE(z);
    }
}

ROW(reg_arange) {
    cv_reg z;
    EACH_PASS {
        cv_reg_arange(TYPE, &z, (double)(at % 128), CHOICE(0));
        STORE(z);
    }
}

ROW(reg_cast) {
    cv_reg x, z;
    EACH_PASS {
        cv_reg_load(&x, cv_at(row->a, at), row->is.load_mode);
        cv_reg_cast(row->is.dst_dtype, &z, TYPE, &x, 0, CHOICE(0), CHOICE(1), NULL);
        cv_reg_store(cv_at(row->dst, at), &z, row->is.store_mode, NULL);
    }
}

ROW(reg_exp_sub_halves) {
    cv_reg x, y, z;
    EACH_PASS {
        cv_reg_load(&x, cv_at(row->a, at), CV_LOAD_UNPACK);
        cv_reg_load(&y, cv_at(row->b, at), CV_LOAD_UNPACK);
        cv_reg_exp_sub_halves(&z, &x, &y, 0, NULL);
        STORE(z);
    }
}

ROW(reg_reduce) {
    cv_reg x, z;
    cv_mask results;
    cv_mask_first(TYPE, &results, row->is.step);
    EACH_PASS {
        LOAD(x, a);
        cv_reg_reduce(CHOICE(0), CHOICE(1), TYPE, &z, &x, NULL);
        cv_reg_store(cv_at(row->dst, i * row->is.step), &z, row->is.store_mode, &results);
    }
}

ROW(reg_compare) {
    cv_reg x, y;
    cv_mask m;
    EACH_PASS {
        LOAD(x, a);
        LOAD(y, b);
        cv_reg_compare(CHOICE(0), TYPE, &m, &x, &y, NULL);
        STORE_MASK(m);
    }
}

ROW(reg_compare_scalar) {
    cv_reg x;
    cv_mask m;
    EACH_PASS {
        LOAD(x, a);
        cv_reg_compare_scalar(CHOICE(0), TYPE, &m, &x, 3, NULL);
        STORE_MASK(m);
    }
}

ROW(reg_carry) {
    cv_reg x, y, z;
    cv_mask carry;
    EACH_PASS {
        LOAD(x, a);
        LOAD(y, b);
        cv_reg_carry(CHOICE(0), &carry, &z, &x, &y, NULL, NULL);
        STORE(z);
        cv_mask_store(cv_at(row->bits, i * MASK_BYTES), &carry, CV_STORE_NORMAL);
    }
}

ROW(reg_mul_whole) {
    cv_reg x, y, low, high;
    EACH_PASS {
        LOAD(x, a);
        LOAD(y, b);
        cv_reg_mul_whole(TYPE, &low, &high, &x, &y, NULL);
        cv_reg_store_pair(cv_at(row->dst, 2 * at), &low, &high);
    }
}

ROW(reg_histogram) {
    cv_reg x, counts;
    cv_reg_dup(CV_UINT16, &counts, 0, NULL);
    EACH_PASS {
        LOAD(x, a);
        cv_reg_histogram(CHOICE(0), CHOICE(1), &counts, &x, NULL);
    }
    cv_reg_store(row->dst, &counts, CV_STORE_NORMAL, NULL);
}

ROW(reg_count_before) {
    cv_reg z;
    cv_mask m;
    EACH_PASS {
        LOAD_MASK(m);
        cv_reg_count_before(TYPE, &z, &m);
        STORE(z);
    }
}

/* ---- Moving lanes ---- */

ROW(reg_select) {
    cv_reg x, y, z;
    cv_mask m;
    EACH_PASS {
        LOAD(x, a);
        LOAD(y, b);
        LOAD_MASK(m);
        cv_reg_select(TYPE, &z, &x, &y, &m);
        STORE(z);
    }
}

ROW(reg_broadcast) {
    cv_reg x, z;
    EACH_PASS {
        LOAD(x, a);
        cv_reg_broadcast(TYPE, &z, &x, CHOICE(0), NULL);
        STORE(z);
    }
}

/* The rows of two registers take half of a pass's elements for each. */
ROW(reg_interleave) {
    cv_reg x, y, first, second;
    EACH_PASS {
        cv_reg_load(&x, cv_at(row->a, at / 2), CV_LOAD_NORMAL);
        cv_reg_load(&y, cv_at(row->b, at / 2), CV_LOAD_NORMAL);
        cv_reg_interleave_at(CV_HERE, CHOICE(0), TYPE, &first, &second, &x, &y);
        STORE(first);
        cv_reg_store(cv_at(row->dst, at + row->is.lanes / 2), &second, CV_STORE_NORMAL, NULL);
    }
}

ROW(reg_pack) {
    cv_reg x, z;
    cv_mask low;
    cv_mask_first(row->is.dst_dtype, &low, row->is.lanes);
    EACH_PASS {
        LOAD(x, a);
        cv_reg_pack_at(CV_HERE, CHOICE(0), TYPE, &z, &x, CHOICE(1));
        cv_reg_store(cv_at(row->dst, at), &z, CV_STORE_NORMAL, &low);
    }
}

ROW(reg_permute) {
    cv_reg x, index, z;
    EACH_PASS {
        LOAD(x, a);
        LOAD(index, b);
        cv_reg_permute(TYPE, &z, &x, &index);
        STORE(z);
    }
}

ROW(reg_squeeze) {
    cv_reg x, z;
    cv_mask m;
    cv_staged staged = {0};
    int64_t kept = 0;
    EACH_PASS {
        LOAD(x, a);
        LOAD_MASK(m);
        int64_t count = cv_reg_squeeze(TYPE, &z, &x, &m);
        cv_reg_store_unaligned(cv_at(row->dst, kept), &z, count, &staged);
        kept += count;
    }
    cv_reg_store_rest(cv_at(row->dst, kept), &staged);
}

/* ---- Masks ---- */

ROW(mask_first) {
    cv_mask m;
    int64_t left = ELEMENTS - 100;
    EACH_PASS {
        left = cv_mask_first(TYPE, &m, left);
        STORE_MASK(m);
    }
}

ROW(mask_every) {
    cv_mask m;
    EACH_PASS {
        cv_mask_every(TYPE, &m, CHOICE(0));
        STORE_MASK(m);
    }
}

#define LOAD_OTHER_MASK(mask, from)                                                                \
    cv_mask_load(&(mask), cv_at(row->from##_bytes, i *MASK_BYTES), CV_LOAD_NORMAL)

ROW(mask_logic) {
    cv_mask m, n;
    bool binary = sources_of(CHOICE(0)) == 2;
    EACH_PASS {
        LOAD_MASK(m);
        if (binary) LOAD_OTHER_MASK(n, a);
        cv_mask_logic(CHOICE(0), &m, &m, binary ? &n : NULL, NULL);
        STORE_MASK(m);
    }
}

ROW(mask_select) {
    cv_mask m, first, second;
    EACH_PASS {
        LOAD_MASK(m);
        LOAD_OTHER_MASK(first, a);
        LOAD_OTHER_MASK(second, b);
        cv_mask_select(&m, &first, &second, &m);
        STORE_MASK(m);
    }
}

ROW(mask_interleave) {
    cv_mask m, n;
    EACH_PASS {
        LOAD_MASK(m);
        LOAD_OTHER_MASK(n, a);
        cv_mask_interleave_at(CV_HERE, CHOICE(0), TYPE, &m, &n, &m, &n);
        STORE_MASK(m);
        cv_mask_store(cv_at(row->b_bytes, i * MASK_BYTES), &n, CV_STORE_NORMAL);
    }
}

ROW(mask_pack) {
    cv_mask m;
    EACH_PASS {
        LOAD_MASK(m);
        cv_mask_pack_at(CV_HERE, CHOICE(0), &m, &m, CHOICE(1));
        STORE_MASK(m);
    }
}

/* ---- Between registers and UB ---- */

ROW(reg_load) {
    cv_reg x;
    int64_t skew = CHOICE(0) == CV_LOAD_UNALIGNED ? 2 : 0;
    EACH_PASS {
        cv_reg_load(&x, cv_at(row->a, i * row->is.step + skew), CHOICE(0));
        STORE(x);
    }
}

ROW(reg_store) {
    cv_reg x;
    cv_mask m;
    EACH_PASS {
        LOAD(x, a);
        if (CHOICE(1)) LOAD_MASK(m);
        cv_reg_store(cv_at(row->dst, i * row->is.step), &x, CHOICE(0), CHOICE(1) ? &m : NULL);
    }
}

ROW(reg_load_pair) {
    cv_reg x, y;
    EACH_PASS {
        cv_reg_load_pair(&x, &y, cv_at(row->a, at));
        cv_reg_store(cv_at(row->dst, at / 2), &x, CV_STORE_NORMAL, NULL);
        cv_reg_store(cv_at(row->b, at / 2), &y, CV_STORE_NORMAL, NULL);
    }
}

ROW(reg_store_pair) {
    cv_reg x, y;
    EACH_PASS {
        cv_reg_load(&x, cv_at(row->a, at / 2), CV_LOAD_NORMAL);
        cv_reg_load(&y, cv_at(row->b, at / 2), CV_LOAD_NORMAL);
        cv_reg_store_pair(cv_at(row->dst, at), &x, &y);
    }
}

/* These two transpose a matrix of blocks, as from NZ to rows and back. */
ROW(reg_load_blocks) {
    cv_reg x;
    int64_t stride = ELEMENTS / row->is.lanes;
    EACH_PASS {
        cv_reg_load_blocks(&x, cv_at(row->a, at / 8), stride, NULL);
        STORE(x);
    }
}

ROW(reg_store_blocks) {
    cv_reg x;
    int64_t stride = ELEMENTS / row->is.lanes;
    EACH_PASS {
        LOAD(x, a);
        cv_reg_store_blocks(cv_at(row->dst, at / 8), &x, stride, NULL);
    }
}

ROW(reg_store_unaligned) {
    cv_reg x;
    cv_staged staged = {0};
    EACH_PASS {
        LOAD(x, a);
        cv_reg_store_unaligned(cv_at(row->dst, at + 2), &x, row->is.step, &staged);
    }
    cv_reg_store_rest(cv_at(row->dst, ELEMENTS + 2), &staged);
}

ROW(reg_gather) {
    cv_reg index, z;
    EACH_PASS {
        LOAD(index, b);
        cv_reg_gather(&z, row->a, row->is.b_dtype, &index, NULL);
        cv_reg_store(cv_at(row->dst, at), &z, row->is.store_mode, NULL);
    }
}

ROW(reg_scatter) {
    cv_reg x, index;
    EACH_PASS {
        cv_reg_load(&x, cv_at(row->a, at), row->is.load_mode);
        LOAD(index, b);
        cv_reg_scatter(row->dst, &x, row->is.b_dtype, &index, NULL);
    }
}

ROW(reg_gather_blocks) {
    cv_reg offsets, z;
    EACH_PASS {
        cv_reg_load(&offsets, cv_at(row->b, 8 * i), CV_LOAD_BLOCK);
        cv_reg_gather_blocks(&z, row->a, &offsets, NULL);
        STORE(z);
    }
}

ROW(mask_load) {
    cv_mask m;
    EACH_PASS {
        cv_mask_load(&m, cv_at(row->bits, i * row->is.step / 8), CHOICE(0));
        STORE_MASK(m);
    }
}

ROW(mask_store) {
    cv_mask m;
    EACH_PASS {
        LOAD_MASK(m);
        cv_mask_store(cv_at(row->dst, i * row->is.step / 8), &m, CHOICE(0));
    }
}

ROW(reg_barrier) {
    cv_reg x;
    EACH_PASS {
        LOAD(x, a);
        STORE(x);
        cv_reg_barrier(CHOICE(0), CHOICE(1));
    }
}

/* ---- Timing a row ---- */

typedef void RowFunction(const Row *row);

static RowFunction *row_named(const char *name) {
/* clang-format off */
#define ROWS(X)                                                                                    \
    X(reg_compute) X(reg_scalar) X(reg_dup_bits) X(reg_arange) X(reg_cast) X(reg_exp_sub_halves)   \
    X(reg_reduce) X(reg_compare) X(reg_compare_scalar) X(reg_carry) X(reg_mul_whole)               \
    X(reg_histogram) X(reg_count_before) X(reg_select) X(reg_broadcast) X(reg_interleave)          \
    X(reg_pack) X(reg_permute) X(reg_squeeze) X(mask_first) X(mask_every) X(mask_logic)            \
    X(mask_select) X(mask_interleave) X(mask_pack) X(reg_load) X(reg_store) X(reg_load_pair)       \
    X(reg_store_pair) X(reg_load_blocks) X(reg_store_blocks) X(reg_store_unaligned) X(reg_gather)  \
    X(reg_scatter) X(reg_gather_blocks) X(mask_load) X(mask_store) X(reg_barrier)
/* clang-format on */
#define MATCH(function)                                                                            \
    if (strcmp(name, #function) == 0) return function;
    ROWS(MATCH)
    return NULL;
}

typedef struct {
    RowFunction *function;
    const Variant *variant;
    cv_ref inputs;
    int64_t calls;
    double *seconds;
} Job;

typedef struct {
    RowFunction *function;
    const Row *row;
} Call;

static void run_row(const void *arguments) {
    const Call *call = arguments;
    call->function(call->row);
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static cv_ref loaded(const char *name, const Job *job, int64_t input, int32_t dtype) {
    cv_ref buffer = cv_alloc(name, CV_UB, CV_UINT8, BUFFER_BYTES);
    cv_copy(buffer, cv_at(job->inputs, input * BUFFER_BYTES), 1, BUFFER_BYTES / 32);
    return cv_as(buffer, dtype);
}

/* The first call meets cold memory, and is not timed. */
static void repeat_row(const void *arguments) {
    const Job *job = arguments;
    Row row = {.is = *job->variant};
    row.a = loaded("a", job, 0, row.is.dtype);
    row.b = loaded("b", job, 1, row.is.b_dtype);
    row.bits = loaded("bits", job, 2, CV_UINT8);
    row.dst = loaded("dst", job, 0, row.is.dst_dtype);
    row.a_bytes = cv_as(row.a, CV_UINT8);
    row.b_bytes = cv_as(row.b, CV_UINT8);
    row.dst_bytes = cv_as(row.dst, CV_UINT8);
    cv_barrier(CV_PIPE_ALL);
    Call call = {job->function, &row};
    cv_call(run_row, &call, sizeof call);
    double start = thread_seconds();
    for (int64_t i = 0; i < job->calls; i++) cv_call(run_row, &call, sizeof call);
    cv_barrier(CV_PIPE_ALL);
    *job->seconds = thread_seconds() - start;
}

enum { ROW_TIMED, ROW_REFUSED, ROW_FAULTY, ROW_MISSING };

typedef struct {
    char name[32];
    Variant variant;
    int64_t calls;
    uint8_t inputs[INPUTS][BUFFER_BYTES]; /* a, b and the masks */
} Request;

/* A row must have no finding, unless the engine refuses its arguments. */
static int time_row(const Request *request, double *seconds) {
    Job job = {row_named(request->name), &request->variant, .calls = request->calls,
               .seconds = seconds};
    if (!job.function) return ROW_MISSING;
    cv_launch *launch = cv_launch_new(request->name);
    cv_launch_set(launch, "chip", "a5");
    cv_launch_set(launch, "threads", "1");
    job.inputs = cv_input(launch, "inputs", request->inputs, CV_UINT8, INPUTS, BUFFER_BYTES);
    cv_status status = cv_launch_run(launch, repeat_row, &job, CV_VECTOR, 1);
    const cv_finding *finding = cv_launch_finding(launch, 0);
    int outcome = !finding && status == CV_OK                                 ? ROW_TIMED
                  : finding && strcmp(finding->code, "invalid-argument") == 0 ? ROW_REFUSED
                                                                              : ROW_FAULTY;
    cv_launch_free(launch);
    return outcome;
}

int main(void) {
    static Request request;
    while (fread(&request, sizeof request, 1, stdin)) {
        double seconds = 0;
        int outcome = time_row(&request, &seconds);
        printf("%d %.9f\n", outcome, seconds);
        fflush(stdout);
    }
    return 0;
}
