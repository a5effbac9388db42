/* Computes a matmul's tiles in L0C and stores them. L0C is used as two halves, and a large tile
 * takes both. A tile stays there, under a name, from one job to the next. */
#include "runtime/queues.h"

#include "base/math.h"

static void open_cube(Cube *cube, Runtime *runtime) {
    static const cv_memory used[] = {CV_L1, CV_L0A, CV_L0B, CV_L0C, CV_BT, CV_FB};
    cube->core = runtime->core;
    for (size_t i = 0; i < COUNT_OF(used); i++)
        cube->memories[used[i]] = whole_memory(runtime, used[i]);
    for (int half = 0; half < 2; half++)
        cube->l0c_gates[half].flag = (FlagId){CV_PIPE_FIX, CV_PIPE_M, half};
}

void cube_drain(Cube *cube) {
    feeds_drain(cube);
    for (int half = 0; half < 2; half++) gate_pass(cube, &cube->l0c_gates[half]);
}

/* ---- L0C ---- */

static int64_t half_bytes(const Cube *cube) {
    return core_state(cube->core)->platform->architecture->capacity_bytes[CV_L0C] / 2;
}

static bool takes_both_halves(const Cube *cube, const Product *product) {
    return 4L * product->tiling.base_m * product->tiling.base_n > half_bytes(cube);
}

static bool needs_a_place(const Job *job) { return job_computes(job) && !job->accumulate; }

static bool is_anothers(const Holder *holder, int client) {
    return holder->unread && holder->client != client;
}

bool cube_is_taken(const Cube *cube, int client, const Job *job) {
    int taken = is_anothers(&cube->holders[0], client) + is_anothers(&cube->holders[1], client);
    return taken && needs_a_place(job) && (taken == 2 || takes_both_halves(cube, &job->product));
}

static bool holds(const Cube *cube, int half, uint64_t tile) {
    return tile && cube->holders[half].tile == tile && cube->holders[half].client == cube->client;
}

static void mark_read(Cube *cube, uint64_t tile) {
    for (int half = 0; half < 2; half++)
        if (holds(cube, half, tile)) cube->holders[half].unread = false;
}

void cube_dismiss(Cube *cube, int client) {
    for (int half = 0; half < 2; half++)
        if (cube->holders[half].client == client) cube->holders[half].unread = false;
}

/* Each vector core keeps to a half of its own where it can, since it may add to a tile that it has
 * fetched. Within one job, and on a cube that works for itself, double buffering alternates. */
static int choose_half(const Cube *cube, const Job *job) {
    if (takes_both_halves(cube, &job->product)) return 0;
    bool alternates = job->product.tiling.l0c_slots == 2 && (job->kind == JOB_ALL || !cube->client);
    int half = alternates ? !cube->last_half : cube->client == 2;
    const Holder *wanted = &cube->holders[half];
    return is_anothers(wanted, cube->client) || (wanted->unread && !cube->holders[!half].unread)
               ? !half
               : half;
}

static int claim_l0c(Cube *cube, const Job *job) {
    int first = cube->last_half = choose_half(cube, job);
    for (int half = first; half <= first + takes_both_halves(cube, &job->product); half++) {
        Holder *other = &cube->holders[!half];
        if (other->tile == cube->holders[half].tile && other->client == cube->holders[half].client)
            *other = (Holder){.site = job->site};
        cube->holders[half] = (Holder){.site = job->site};
        gate_pass(cube, &cube->l0c_gates[half]);
    }
    return first;
}

static void hold(Cube *cube, const Job *job, int first) {
    for (int half = first; half <= first + takes_both_halves(cube, &job->product); half++)
        cube->holders[half] = (Holder){job->tile, cube->client, true, job->site};
}

static int find_tile(Cube *cube, uint64_t tile) {
    for (int half = 0; half < 2; half++)
        if (holds(cube, half, tile)) return half;
    Fault *fault = core_fault(cube->core);
    fault_set(fault, CODE_INVALID_ARGUMENT,
              "the matmul's tile is no longer in L0C: the matmul of line %d has used its place",
              cube->holders[cube->last_half].site.line);
    fault_hint(fault, "finish a tile and fetch it, and call End, before another matmul starts");
    core_stop(cube->core, cube->site);
}

static cv_ref l0c_ref(const Cube *cube, const Product *product, int half) {
    cv_ref ref = cube->memories[CV_L0C];
    ref.dtype = product->operands[0].at.dtype == CV_INT8 ? CV_INT32 : CV_FLOAT;
    return ref_moved_bytes(ref, half * half_bytes(cube));
}

/* ---- Tiles ---- */

static void compute(Cube *cube, const Product *product, ResultTile tile, int half,
                    bool accumulate) {
    Core *core = cube->core;
    cv_ref dst = l0c_ref(cube, product, half);
    cv_ref bias =
        product->bias.buffer && !accumulate ? feed_bias(cube, product, tile) : (cv_ref){0};
    bool small = tile.m / FRACTAL_ROWS * (tile.n / FRACTAL_ROWS) <
                 core_state(core)->platform->architecture->ordered_mmad_tiles;
    for (int64_t k = 0; k < product->k; k += cube->base_k) {
        cv_ref a = feed_operand(cube, product, 0, tile.row, k);
        cv_ref b = feed_operand(cube, product, 1, tile.column, k);
        if (cube->loaded_l0) core_fence(core, cube->site, CV_PIPE_MTE1, CV_PIPE_M);
        cube->loaded_l0 = false;
        /* With m = 1, Mmad would take a as a plain vector. */
        MATMUL_ISSUE(core, cube->site, mmad, dst, a, b, max64(tile.m, 2), tile.n,
                     min64(cube->base_k, product->k - k), accumulate || k, k ? (cv_ref){0} : bias,
                     .hf32 = a.dtype == CV_FLOAT ? product->hf32 : CV_HF32_OFF);
        if (small) core_barrier(core, cube->site, CV_PIPE_M);
    }
    core_fence(core, cube->site, CV_PIPE_M, CV_PIPE_FIX);
}

/* Gives the bytes of a dense tile. */
static int64_t store(Cube *cube, const Product *product, const Output *output, ResultTile tile,
                     int half) {
    Core *core = cube->core;
    Runs runs = output_runs(output, tile);
    bool nz = output->layout == CV_MATMUL_NZ;
    bool to_l1 = memory_of_ref(core, output->at) == CV_L1;
    cv_ref words =
        product->quant_words.buffer ? feed_quant_words(cube, product, tile) : (cv_ref){0};
    if (to_l1) core_fence(core, cube->site, CV_PIPE_MTE1, CV_PIPE_FIX);
    Modes *modes = &core_state(core)->modes;
    Modes usual = *modes;
    if (output->atomic || cube->client)
        modes->atomic = output->atomic, modes->atomic_dtype = CV_NO_DTYPE;
    MATMUL_ISSUE(core, cube->site, fixpipe, ref_moved_bytes(output->at, runs.start_bytes),
                 l0c_ref(cube, product, half), tile.m,
                 nz ? runs.count * output_group_columns(output) : tile.n,
                 round_up(tile.m, FRACTAL_ROWS),
                 runs.pitch_bytes / (nz ? BLOCK_BYTES : dtype_bytes(output->at.dtype)), nz,
                 output->channel_split, product->relu, .quant = product->quantise,
                 .quant_word = product->quantise && !words.buffer ? product->quant_word : 0,
                 .quant_words = words);
    *modes = usual;
    if (to_l1) core_fence(core, cube->site, CV_PIPE_FIX, CV_PIPE_MTE1);
    for (int each = half; each <= half + takes_both_halves(cube, product); each++) {
        cube->l0c_gates[each].read = true;
        gate_close(cube, &cube->l0c_gates[each]);
    }
    return runs.count * runs.pitch_bytes;
}

/* ---- Jobs ---- */

static void prepare(Cube *cube, const Job *job) {
    /* The kernel's own instructions may be at work in the memories that the matmul borrows. */
    if (!cube->serial && !cube->client) {
        core_fence(cube->core, cube->site, CV_PIPE_MTE1, CV_PIPE_MTE2);
        core_fence(cube->core, cube->site, CV_PIPE_M, CV_PIPE_MTE1);
        core_fence(cube->core, cube->site, CV_PIPE_FIX, CV_PIPE_M);
    }
    feeds_prepare(cube, &job->product, cube->client && job->kind != JOB_ALL);
}

static void run_compute(Cube *cube, const Job *job) {
    prepare(cube, job);
    int half = job->accumulate ? find_tile(cube, job->earlier_tile) : claim_l0c(cube, job);
    gate_pass(cube, &cube->l0c_gates[half]);
    compute(cube, &job->product, product_tile(&job->product, job->index), half, job->accumulate);
    hold(cube, job, half);
}

static void run_store(Cube *cube, const Job *job) {
    ResultTile tile = product_tile(&job->product, job->index);
    if (!job->tile || job->product.quant_words.buffer) prepare(cube, job);
    int half = job->tile ? find_tile(cube, job->tile) : claim_l0c(cube, job);
    if (!job->tile) compute(cube, &job->product, tile, half, false);
    store(cube, &job->product, &job->output, tile, half);
    mark_read(cube, job->tile);
}

static void run_all(Cube *cube, const Job *job) {
    Output output = job->output;
    prepare(cube, job);
    for (int64_t index = 0, tiles = product_tiles(&job->product); index < tiles; index++) {
        ResultTile tile = product_tile(&job->product, index);
        int half = claim_l0c(cube, job);
        compute(cube, &job->product, tile, half, false);
        int64_t bytes = store(cube, &job->product, &output, tile, half);
        if (job->tile) hold(cube, job, half);
        if (output.sequential) output.at = ref_moved_bytes(output.at, bytes);
        if (job->replies == REPLY_EACH_TILE)
            core_post(cube->core, cube->site, cube->client, CV_PIPE_FIX, NULL, 0);
    }
    mark_read(cube, job->tile);
}

void cube_run(Runtime *runtime, int client, const Job *job) {
    Cube *cube = &runtime->matmuls->cube;
    cube->site = job->site;
    if (!cube->core) open_cube(cube, runtime);
    if (client != cube->client) feeds_drain(cube);
    cube->client = client;
    mark_read(cube, job->earlier_tile);
    if (job->kind == JOB_COMPUTE) run_compute(cube, job);
    if (job->kind == JOB_STORE) run_store(cube, job);
    if (job->kind == JOB_ALL) run_all(cube, job);
    /* After a product, the kernel may use those memories again. */
    bool ends = job->kind == JOB_ALL || job->kind == JOB_END ||
                (job->kind == JOB_STORE && job->index + 1 == product_tiles(&job->product));
    if (ends && !client) cube_drain(cube);
}
