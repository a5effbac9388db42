/* Cube, vector, cube on a2, with one tile of lookahead. For each tile j of 128 keys:
 *
 *     score = q @ k_j^T * scale       on the cube core
 *     m     = max(m, rowmax(score))   on the vector cores, 64 rows each
 *     p     = half(exp(score - m))
 *     pv_j  = p @ v_j                 on the cube core, one pass of the loop later
 *
 * It keeps a running maximum but no running sum, so it is not a softmax. The output holds every
 * pv_j, as [B * H, tiles, S1, D]. The two kinds of core meet only in global memory, so score and p
 * each cross a two-slot workspace that a mutex guards.
 *
 *     cubevec run examples/a2/lookahead_attention.c [B H S1 S2]
 */
#include <cubevec/kernel.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define D INT64_C(128)    /* the width of a head */
#define TILE INT64_C(128) /* rows of q, and keys, in one step */
#define HALF (TILE / 2)   /* the rows of one vector core */
#define SCALE ((float)(1 / sqrt(D)))

typedef struct {
    cv_ref q, k, v, out, score_ws, p_ws;
    int64_t heads, s1, s2;
    float scale;
} Args;

/* Two events that lend a double buffer from one pipe to another and back. */
typedef struct {
    cv_event full, empty;
} Handover;

/* What a core holds. Each lifetime has its own counter; only L0C's serves both stages. */
typedef struct {
    const Args *args;
    cv_mutex score_mutex, p_mutex;
    int64_t l1qk_count, l1pv_count, l0c_count, stage1_count, stage2_count;
    cv_slots l1q, l1k, l1p, l1v, l0a, l0b, l0c; /* cube */
    Handover l1qk, l1pv, l0, fix;
    cv_slots scores, probs; /* vector */
    cv_ref pairs, tile_max, running_max, max_blocks;
    Handover load, store;
} Core;

static Handover handover(cv_pipe producer, cv_pipe consumer) {
    return (Handover){cv_new_event(producer, consumer, 2),
                      cv_new_preset_event(consumer, producer, 2)};
}

/* A workspace is [blocks, 2, TILE, TILE]. */
static cv_ref workspace_slot(cv_ref workspace, int64_t count) {
    return cv_at(workspace, (cv_block() * 2 + count % 2) * TILE * TILE);
}

/* ---- The cube core ---- */

static void open_cube(Core *c) {
    c->l1q = cv_alloc_slots("l1q", CV_L1, CV_HALF, TILE * D, 2);
    c->l1k = cv_alloc_slots("l1k", CV_L1, CV_HALF, TILE * D, 2);
    c->l1p = cv_alloc_slots("l1p", CV_L1, CV_HALF, TILE * TILE, 2);
    c->l1v = cv_alloc_slots("l1v", CV_L1, CV_HALF, TILE * D, 2);
    c->l0a = cv_alloc_slots("l0a", CV_L0A, CV_HALF, TILE * TILE, 2);
    c->l0b = cv_alloc_slots("l0b", CV_L0B, CV_HALF, TILE * TILE, 2);
    c->l0c = cv_alloc_slots("l0c", CV_L0C, CV_FLOAT, TILE * TILE, 2); /* all of L0C */
    c->l1qk = handover(CV_PIPE_MTE2, CV_PIPE_MTE1);
    c->l1pv = handover(CV_PIPE_MTE2, CV_PIPE_MTE1);
    c->l0 = handover(CV_PIPE_MTE1, CV_PIPE_M);
    c->fix = handover(CV_PIPE_M, CV_PIPE_FIX);
}

/* Multiplies two tiles that are being loaded into L1, and leaves FIX ready to store the product. */
static cv_ref multiply(Core *c, Handover l1, cv_ref a, cv_ref b, bool b_is_k_by_n) {
    cv_ref l0a = cv_slot(c->l0a, c->l0c_count);
    cv_ref l0b = cv_slot(c->l0b, c->l0c_count);
    cv_ref product = cv_slot(c->l0c, c->l0c_count);
    cv_set(l1.full);

    cv_wait(l1.full);
    cv_wait(c->l0.empty);
    cv_l1_to_l0(l0a, a, TILE, TILE);
    cv_l1_to_l0(l0b, b, TILE, TILE, .transpose = b_is_k_by_n);
    cv_set(l1.empty);
    cv_set(c->l0.full);

    cv_wait(c->l0.full);
    cv_wait(c->fix.empty);
    cv_mmad(product, l0a, l0b, TILE, TILE, TILE);
    cv_set(c->l0.empty);
    cv_set(c->fix.full);

    cv_wait(c->fix.full);
    return product;
}

static void produce_scores(Core *c, int64_t q_row, int64_t k_row) {
    cv_ref q = cv_slot(c->l1q, c->l1qk_count);
    cv_ref k = cv_slot(c->l1k, c->l1qk_count);
    cv_wait(c->l1qk.empty);
    cv_nd2nz(q, cv_at(c->args->q, q_row * D), TILE, D, D, TILE);
    cv_nd2nz(k, cv_at(c->args->k, k_row * D), TILE, D, D, TILE);
    cv_ref score = multiply(c, c->l1qk, q, k, false);

    cv_mutex_lock(c->score_mutex);
    cv_fixpipe(workspace_slot(c->args->score_ws, c->stage1_count), score, TILE, TILE, TILE, TILE);
    cv_mutex_ready(c->score_mutex);
    cv_set(c->fix.empty);
}

static void consume_probabilities(Core *c, int64_t v_row, int64_t out_row) {
    cv_ref p = cv_slot(c->l1p, c->l1pv_count);
    cv_ref v = cv_slot(c->l1v, c->l1pv_count);
    cv_mutex_wait(c->p_mutex); /* for both vector cores */
    cv_wait(c->l1pv.empty);
    cv_nd2nz(p, workspace_slot(c->args->p_ws, c->stage2_count), TILE, TILE, TILE, TILE);
    cv_nd2nz(v, cv_at(c->args->v, v_row * D), TILE, D, D, TILE);
    cv_ref pv = multiply(c, c->l1pv, p, v, true);

    cv_fixpipe(cv_at(c->args->out, out_row * D), pv, TILE, D, TILE, D);
    cv_set(c->fix.empty);
    cv_mutex_free(c->p_mutex);
}

/* ---- The vector cores ---- */

static void open_vector(Core *c) {
    c->scores = cv_alloc_slots("scores", CV_UB, CV_FLOAT, HALF * TILE, 2);
    c->probs = cv_alloc_slots("probs", CV_UB, CV_HALF, HALF * TILE, 2);
    c->pairs = cv_alloc("pairs", CV_UB, CV_FLOAT, HALF * 64);
    c->tile_max = cv_alloc("tile_max", CV_UB, CV_FLOAT, HALF);
    c->running_max = cv_alloc("running_max", CV_UB, CV_FLOAT, HALF);
    c->max_blocks = cv_alloc("max_blocks", CV_UB, CV_FLOAT, HALF * 8);
    c->load = handover(CV_PIPE_MTE2, CV_PIPE_V);
    c->store = handover(CV_PIPE_V, CV_PIPE_MTE3);
}

/* A repeat is 64 floats, half a row. So each half of the tile is an operand that takes one row a
 * repeat, 16 blocks apart. */
static void subtract_running_max(Core *c, cv_ref score) {
    cv_ref left = cv_strided(score, 1, 16);
    cv_ref right = cv_strided(cv_at(score, 64), 1, 16);
    cv_max(c->pairs, left, right, cv_repeats(HALF));
    cv_reduce(c->tile_max, c->pairs, CV_REDUCE_MAX, CV_PER_REPEAT, cv_repeats(HALF));
    cv_max(c->running_max, c->running_max, c->tile_max, cv_count(HALF));
    cv_brcb(c->max_blocks, c->running_max, HALF / 8);
    cv_ref row_max = cv_strided(c->max_blocks, 0, 1); /* one block, read eight times */
    cv_sub(left, left, row_max, cv_repeats(HALF));
    cv_sub(right, right, row_max, cv_repeats(HALF));
}

static void produce_probabilities(Core *c) {
    int64_t own_rows = cv_sub_block() * HALF * TILE;
    cv_ref score_in = cv_at(workspace_slot(c->args->score_ws, c->stage1_count), own_rows);
    cv_ref p_out = cv_at(workspace_slot(c->args->p_ws, c->stage1_count), own_rows);
    cv_ref score = cv_slot(c->scores, c->stage1_count);
    cv_ref p = cv_slot(c->probs, c->stage1_count);

    cv_mutex_wait(c->score_mutex);
    cv_wait(c->load.empty);
    cv_copy_pad(score, score_in, 1, HALF * TILE * sizeof(float));
    cv_mutex_free(c->score_mutex);
    cv_set(c->load.full);

    cv_wait(c->load.full);
    cv_muls(score, score, c->args->scale, cv_count(HALF * TILE));
    subtract_running_max(c, score);
    cv_exp(score, score, cv_count(HALF * TILE));
    cv_wait(c->store.empty);
    cv_cast(p, score, CV_ROUND_EVEN, cv_count(HALF * TILE));
    cv_set(c->load.empty);
    cv_set(c->store.full);

    cv_mutex_lock(c->p_mutex);
    cv_wait(c->store.full);
    cv_copy_pad(p_out, p, 1, HALF * TILE * sizeof(uint16_t));
    cv_mutex_ready(c->p_mutex);
    cv_set(c->store.empty);
}

/* ---- The kernel, which all three cores of a block run ---- */

static void stage1(Core *c, int64_t head, int64_t row, int64_t tile) {
    if (cv_is_cube())
        produce_scores(c, head * c->args->s1 + row, head * c->args->s2 + tile * TILE);
    else
        produce_probabilities(c);
    c->l1qk_count++, c->stage1_count++, c->l0c_count++;
}

static void stage2(Core *c, int64_t head, int64_t row, int64_t tile) {
    int64_t out_row = (head * (c->args->s2 / TILE) + tile) * c->args->s1 + row;
    if (cv_is_cube()) consume_probabilities(c, head * c->args->s2 + tile * TILE, out_row);
    c->l1pv_count++, c->stage2_count++, c->l0c_count++;
}

static void lookahead_attention(const void *arguments) {
    const Args *args = arguments;
    Core core = {.args = args};
    core.score_mutex = cv_cv_mutex(0, 2, CV_PIPE_FIX, CV_PIPE_MTE2);
    core.p_mutex = cv_vc_mutex(1, 2, CV_PIPE_MTE3, CV_PIPE_FIX);
    if (cv_is_cube())
        open_cube(&core);
    else
        open_vector(&core);

    int64_t tiles = args->s2 / TILE;
    for (int64_t at = cv_block() * TILE; at < args->heads * args->s1; at += cv_blocks() * TILE) {
        int64_t head = at / args->s1;
        int64_t row = at % args->s1;
        if (cv_is_vector()) cv_dup(core.running_max, -1e30, cv_count(HALF));
        /* The first pass only produces, and the last only consumes. */
        for (int64_t j = 0; j < tiles + 1; j++) {
            if (j < tiles) stage1(&core, head, row, j);
            if (j > 0) stage2(&core, head, row, j - 1);
        }
    }
}

/* ---- The host ---- */

typedef struct {
    int64_t heads, s1, s2;
    uint16_t *q, *k, *v;
    float *out;
} Problem;

static cv_status launch_attention(const Problem *p) {
    cv_launch *launch = cv_launch_new("lookahead_attention");
    int64_t blocks = cv_launch_max_blocks(launch, CV_MIX);
    Args args = {
        .q = cv_input(launch, "q", p->q, CV_HALF, p->heads * p->s1, D),
        .k = cv_input(launch, "k", p->k, CV_HALF, p->heads * p->s2, D),
        .v = cv_input(launch, "v", p->v, CV_HALF, p->heads * p->s2, D),
        .out = cv_output(launch, "out", p->out, CV_FLOAT, p->heads * (p->s2 / TILE) * p->s1, D),
        .score_ws = cv_workspace(launch, "score_ws", CV_FLOAT, blocks * 2 * TILE, TILE),
        .p_ws = cv_workspace(launch, "p_ws", CV_HALF, blocks * 2 * TILE, TILE),
        .heads = p->heads,
        .s1 = p->s1,
        .s2 = p->s2,
        .scale = SCALE,
    };
    cv_status status = cv_launch_run(launch, lookahead_attention, &args, CV_MIX, blocks);
    cv_launch_free(launch);
    return status;
}

/* y = x @ matrix, for one row. */
static void row_times(float *restrict y, const float *restrict x, float (*restrict matrix)[128]) {
    for (int j = 0; j < 128; j++) y[j] = 0;
    for (int i = 0; i < 128; i++)
        for (int j = 0; j < 128; j++) y[j] += x[i] * matrix[i][j];
}

/* The formula in plain C, for TILE rows. Gives the largest difference from the kernel's output. */
static double check_rows(const Problem *p, int64_t head, int64_t row) {
    static float q[TILE][D], k_transposed[D][TILE], v[TILE][D];
    float running_max[TILE], x[TILE], pv[D];
    double worst = 0;
    for (int64_t i = 0; i < TILE * D; i++)
        q[i / D][i % D] = cv_from_half(p->q[(head * p->s1 + row) * D + i]);
    for (int64_t tile = 0; tile < p->s2 / TILE; tile++) {
        for (int64_t i = 0; i < TILE * D; i++) {
            k_transposed[i % D][i / D] = cv_from_half(p->k[(head * p->s2 + tile * TILE) * D + i]);
            v[i / D][i % D] = cv_from_half(p->v[(head * p->s2 + tile * TILE) * D + i]);
        }
        const float *out = p->out + ((head * (p->s2 / TILE) + tile) * p->s1 + row) * D;
        for (int i = 0; i < TILE; i++) {
            float m = tile ? running_max[i] : -INFINITY;
            row_times(x, q[i], k_transposed);
            for (int j = 0; j < TILE; j++) x[j] *= SCALE;
            for (int j = 0; j < TILE; j++) m = x[j] > m ? x[j] : m;
            for (int j = 0; j < TILE; j++) x[j] = cv_from_half(cv_to_half(expf(x[j] - m)));
            running_max[i] = m;
            row_times(pv, x, v);
            for (int j = 0; j < D; j++) {
                double error = fabs((double)out[i * D + j] - pv[j]);
                if (error > worst || isnan(error)) worst = error;
            }
        }
    }
    return worst;
}

/* Halves between -2 and 2. */
static uint16_t *random_halves(int64_t count) {
    static uint64_t state = 1;
    uint16_t *values = malloc((size_t)count * sizeof *values);
    for (int64_t i = 0; values && i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        values[i] = cv_to_half((float)(state >> 40) / (1 << 22) - 2);
    }
    return values;
}

static bool make_problem(Problem *p, int argc, char **argv) {
    int64_t shape[4] = {1, 1, 256, 512};
    bool good = argc == 1 || argc == 5;
    for (int i = 1; good && i < argc; i++) {
        char *end;
        shape[i - 1] = strtoll(argv[i], &end, 10);
        good = !*end && shape[i - 1] > 0 && shape[i - 1] <= (i < 3 ? 1 << 10 : 1 << 20);
    }
    if (!good || shape[2] % TILE || shape[3] % TILE) {
        fprintf(stderr,
                "give B H S1 S2: B and H up to 1024, S1 and S2 multiples of 128 up to 2^20\n");
        return false;
    }
    *p = (Problem){.heads = shape[0] * shape[1], .s1 = shape[2], .s2 = shape[3]};
    p->out = calloc((size_t)(p->heads * p->s2 * p->s1), sizeof(float));
    p->q = p->out ? random_halves(p->heads * p->s1 * D) : NULL;
    p->k = p->q ? random_halves(p->heads * p->s2 * D) : NULL;
    p->v = p->k ? random_halves(p->heads * p->s2 * D) : NULL;
    if (!p->v) fprintf(stderr, "there is not enough memory for this shape\n");
    return p->v;
}

static double seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    static Problem p;
    if (!make_problem(&p, argc, argv)) return 2;
    double start = seconds();
    cv_status status = launch_attention(&p);
    double elapsed = seconds() - start;

    double worst = 0;
    for (int64_t at = 0; at < p.heads * p.s1; at += TILE) {
        double error = check_rows(&p, at / p.s1, at % p.s1);
        if (error > worst || isnan(error)) worst = error;
    }
    /* The two exps may differ in the last bit, which can round a p to the next half: 2^-11 times a
     * v of at most 2. This allows two of those in one sum. */
    bool close = worst <= 2e-3;
    printf("%lld x %lld x %lld (heads, S1, S2): %.3f s, largest error %.1e (%s), %s\n",
           (long long)p.heads, (long long)p.s1, (long long)p.s2, elapsed, worst,
           close ? "ok" : "WRONG", status == CV_OK ? "no errors found" : "errors found");
    return status != CV_OK || !close;
}
