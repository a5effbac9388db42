/* Brings a matmul's operands from GM through L1 into L0A and L0B. Each slot on the way remembers
 * what it holds, so nothing is loaded while it is still there.
 *
 * The matmul owns no memory between products. It borrows the largest part of L1 that no buffer of
 * the core covers, and loads less at a time than the tiling says if that part is small. */
#include "runtime/matmul.h"

#include "base/math.h"

enum { COLUMNS_ALIGNMENT_BYTES = 128, COLUMNS_FLAG = 4 };

/* ---- Slots ---- */

void gate_close(Cube *cube, Gate *gate) {
    if (!gate->read) return;
    if (gate->set) core_wait_library_flag(cube->core, cube->site, gate->flag);
    core_set_library_flag(cube->core, cube->site, gate->flag);
    *gate = (Gate){gate->flag, .set = true};
}

void gate_pass(Cube *cube, Gate *gate) {
    gate_close(cube, gate);
    if (gate->set) core_wait_library_flag(cube->core, cube->site, gate->flag);
    gate->set = false;
}

static Slots new_slots(int64_t count, int64_t start_bytes, int64_t bytes, FlagId flag) {
    FlagId second = {flag.from, flag.to, flag.id + 1};
    return (Slots){(int)count, (int)count - 1, start_bytes,
                   bytes,      {-1, -1},       {{.flag = flag}, {.flag = second}}};
}

/* Moves to the slot that holds `content`. If none does, frees the next one and gives true. */
static bool turn_to(Cube *cube, Slots *slots, int64_t content) {
    if (slots->holds[slots->current] != content && slots->count == 2) {
        gate_close(cube, &slots->gates[slots->current]);
        slots->current ^= 1;
    }
    Gate *gate = &slots->gates[slots->current];
    bool missing = slots->holds[slots->current] != content;
    if (missing) gate_pass(cube, gate);
    slots->holds[slots->current] = content;
    gate->read = true;
    return missing;
}

static cv_ref slot_ref(const Cube *cube, const Slots *slots, cv_memory memory, cv_dtype dtype) {
    cv_ref ref = cube->memories[memory];
    ref.dtype = dtype;
    return ref_moved_bytes(ref, slots->start_bytes + slots->current * slots->bytes);
}

void feeds_drain(Cube *cube) {
    Slots *all[] = {&cube->feeds[0].l1, &cube->feeds[1].l1, &cube->feeds[0].l0,
                    &cube->feeds[1].l0, &cube->columns_l1,  &cube->bias_table};
    for (size_t i = 0; i < COUNT_OF(all) && cube->serial; i++)
        for (int slot = 0; slot < all[i]->count; slot++) gate_pass(cube, &all[i]->gates[slot]);
    cube->serial = 0;
}

/* ---- Laying out L1 ---- */

typedef struct {
    int64_t start, bytes;
} Range;

static Range largest_free_l1(Cube *cube) {
    const CoreState *state = core_state(cube->core);
    const Buffer *own = core_buffer(state, cube->memories[CV_L1].buffer);
    const Buffer *first = state->buffers.items;
    const Buffer *last = first + state->buffers.count;
    Range best = {0};
    for (const Buffer *below = first; below < last; below++) {
        if (below->memory != CV_L1) continue;
        int64_t start =
            below == own ? 0 : round_up(below->address + below->bytes, COLUMNS_ALIGNMENT_BYTES);
        int64_t end = own->bytes;
        for (const Buffer *other = first; other < last; other++)
            if (other != own && other->memory == CV_L1 && other->address + other->bytes > start)
                end = min64(end, other->address);
        if (end - start > best.bytes) best = (Range){start, end - start};
    }
    return best;
}

static int64_t nz_bytes(int64_t rows, int64_t columns, cv_dtype dtype) {
    return round_up(rows, FRACTAL_ROWS) * round_up(columns * dtype_bytes(dtype), BLOCK_BYTES);
}

static int64_t chunk_bytes(const Feed *feed, const Matrix *matrix) {
    return matrix->k_down ? nz_bytes(feed->chunk_k, feed->chunk_size, matrix->at.dtype)
                          : nz_bytes(feed->chunk_size, feed->chunk_k, matrix->at.dtype);
}

static Feed plan_feed(Cube *cube, const Product *product, int which, bool alone) {
    const cv_matmul_tiling *t = &product->tiling;
    const Matrix *matrix = &product->operands[which];
    Feed feed = {.base = which ? t->base_n : t->base_m, .size = which ? product->n : product->m};
    int64_t step = which ? t->step_n : t->step_m;
    int64_t step_k = which ? t->step_kb : t->step_ka;
    int64_t l0_bytes =
        core_buffer(core_state(cube->core), cube->memories[which ? CV_L0B : CV_L0A].buffer)->bytes;
    bool l0_twice = (which ? t->l0b_slots : t->l0a_slots) == 2 &&
                    2 * nz_bytes(feed.base, cube->base_k, matrix->at.dtype) <= l0_bytes;
    feed.l0 =
        new_slots(1 + l0_twice, 0, l0_bytes / 2, (FlagId){CV_PIPE_M, CV_PIPE_MTE1, 2L * which});
    if (memory_of_ref(cube->core, matrix->at) == CV_L1) return feed;

    feed.chunk_k =
        min64(round_up(step_k * t->base_k, cube->base_k), round_up(product->k, cube->base_k));
    bool splits_blocks = matrix->k_down && feed.base * dtype_bytes(matrix->at.dtype) % BLOCK_BYTES;
    feed.chunk_size = alone || splits_blocks || feed.chunk_k < product->k
                          ? feed.base
                          : min64(step * feed.base, round_up(feed.size, feed.base));
    bool one_chunk = feed.chunk_size >= feed.size && feed.chunk_k >= product->k;
    feed.l1.count = !one_chunk && (which ? t->depth_b : t->depth_a) / step / step_k >= 2 ? 2 : 1;
    return feed;
}

/* Makes the feed take less of L1; false if it cannot. */
static bool shrink(Feed *feed, int64_t base_k) {
    if (feed->chunk_size > feed->base)
        feed->chunk_size = round_up(feed->chunk_size / 2, feed->base);
    else if (feed->chunk_k > base_k)
        feed->chunk_k = round_up(feed->chunk_k / 2, base_k);
    else if (feed->l1.count == 2)
        feed->l1.count = 1;
    else
        return false;
    return true;
}

static void fit_feeds(Cube *cube, const Product *product, int64_t other_bytes, int64_t room_bytes) {
    for (;;) {
        double bytes[2];
        for (int i = 0; i < 2; i++) {
            const Feed *feed = &cube->feeds[i];
            bool vast = feed->chunk_size > INT32_MAX / 2 || feed->chunk_k > INT32_MAX / 2;
            bytes[i] =
                vast ? 0x1p62 : feed->l1.count * (double)chunk_bytes(feed, &product->operands[i]);
        }
        double needed = bytes[0] + bytes[1] + (double)other_bytes;
        if (needed <= (double)room_bytes) return;
        int larger = bytes[1] > bytes[0];
        if (shrink(&cube->feeds[larger], cube->base_k) ||
            shrink(&cube->feeds[!larger], cube->base_k))
            continue;
        Fault *fault = core_fault(cube->core);
        fault_set(fault, CODE_CAPACITY,
                  "the matmul needs %.0f bytes of L1 for its base tiles, and the kernel's buffers "
                  "there leave %lld",
                  needed, (long long)room_bytes);
        fault_hint(fault, "use smaller base tiles, or fewer or smaller TSCM and L1 buffers");
        core_stop(cube->core, cube->site);
    }
}

void feeds_prepare(Cube *cube, const Product *product, bool alone) {
    int32_t buffers = core_buffer_count(core_state(cube->core));
    if (cube->serial == product->serial && cube->buffers == buffers) return;
    feeds_drain(cube);
    /* Of 8-bit types, half a block along k cannot be addressed. */
    int64_t block = BLOCK_BYTES / dtype_bytes(product->operands[0].at.dtype);
    cube->base_k = max64(product->tiling.base_k / block * block, block);
    for (int i = 0; i < 2; i++) cube->feeds[i] = plan_feed(cube, product, i, alone);
    /* The bias, and after it the parameter words. */
    int64_t bias_bytes = round_up(product->tiling.base_n * 4L, COLUMNS_ALIGNMENT_BYTES);
    int64_t columns_bytes = product->quant_words.buffer ? 3 * bias_bytes
                            : product->bias.buffer      ? bias_bytes
                                                        : 0;
    Range room = largest_free_l1(cube);
    fit_feeds(cube, product, columns_bytes, room.bytes);
    cube->columns_l1 =
        new_slots(1, room.start, bias_bytes, (FlagId){CV_PIPE_MTE1, CV_PIPE_MTE2, COLUMNS_FLAG});
    cube->bias_table = new_slots(1, 0, 0, (FlagId){CV_PIPE_M, CV_PIPE_MTE1, COLUMNS_FLAG});
    int64_t start = room.start + columns_bytes;
    for (int i = 0; i < 2; i++) {
        Feed *feed = &cube->feeds[i];
        feed->l1 = new_slots(feed->l1.count, start, chunk_bytes(feed, &product->operands[i]),
                             (FlagId){CV_PIPE_MTE1, CV_PIPE_MTE2, 2L * i});
        start += feed->l1.count * feed->l1.bytes;
    }
    cube->serial = product->serial;
    cube->buffers = buffers;
}

/* ---- Loading ---- */

/* A part of a matrix, as that is stored. */
typedef struct {
    int64_t row, column, rows, columns;
} Window;

static Window window_of(const Matrix *matrix, int64_t start, int64_t size, int64_t k_start,
                        int64_t k) {
    return matrix->k_down ? (Window){k_start, start, k, size} : (Window){start, k_start, size, k};
}

static cv_ref window_start(const Matrix *matrix, Window window) {
    if (!matrix->nz) return ref_moved(matrix->at, window.row * matrix->pitch + window.column);
    int64_t block = BLOCK_BYTES / dtype_bytes(matrix->at.dtype);
    return ref_moved(matrix->at, window.column * matrix->pitch + window.row * block);
}

/* Where a stride is too long for its field, the rows or the columns of blocks go one by one. */
static void load_l1(Cube *cube, cv_ref dst, const Matrix *matrix, Window window) {
    const int64_t *limits = core_state(cube->core)->platform->architecture->limits;
    cv_ref src = window_start(matrix, window);
    int64_t tile_rows = round_up(window.rows, FRACTAL_ROWS);
    cube->loaded_l1 = true;
    if (matrix->nz) {
        int64_t blocks = ceil_div(window.columns * dtype_bytes(src.dtype), BLOCK_BYTES);
        int64_t gap = matrix->pitch - window.rows;
        int64_t bursts = gap <= limits[LIMIT_16_BITS] ? blocks : 1;
        for (int64_t i = 0; i < blocks; i += bursts)
            MATMUL_ISSUE(cube->core, cube->site, copy,
                         ref_moved_bytes(dst, i * tile_rows * BLOCK_BYTES),
                         ref_moved_bytes(src, i * matrix->pitch * BLOCK_BYTES), bursts, window.rows,
                         bursts > 1 ? gap : 0, .dst_gap_blocks = tile_rows - window.rows);
        return;
    }
    int64_t rows = matrix->pitch <= limits[LIMIT_ND_PITCH] ? window.rows : 1;
    for (int64_t i = 0; i < window.rows; i += rows)
        MATMUL_ISSUE(cube->core, cube->site, nd2nz, ref_moved_bytes(dst, i * BLOCK_BYTES),
                     ref_moved(src, i * matrix->pitch), rows, window.columns,
                     rows > 1 ? matrix->pitch : 0, .dst_column_stride_blocks = tile_rows);
}

static void await_l1(Cube *cube) {
    if (cube->loaded_l1) core_fence(cube->core, cube->site, CV_PIPE_MTE2, CV_PIPE_MTE1);
    cube->loaded_l1 = false;
    cube->loaded_l0 = true;
}

/* Gives the chunk that has a base tile, and moves the two starts to be within it. */
static Matrix chunk_with(Cube *cube, const Product *product, int which, int64_t *start,
                         int64_t *k_start) {
    Feed *feed = &cube->feeds[which];
    const Matrix *matrix = &product->operands[which];
    if (!feed->l1.count) return *matrix;
    int64_t first = *start / feed->chunk_size * feed->chunk_size;
    int64_t k_first = *k_start / feed->chunk_k * feed->chunk_k;
    Window window = window_of(matrix, first, min64(feed->chunk_size, feed->size - first), k_first,
                              min64(feed->chunk_k, product->k - k_first));
    bool missing = turn_to(cube, &feed->l1, first * product->k + k_first);
    cv_ref at = slot_ref(cube, &feed->l1, CV_L1, matrix->at.dtype);
    if (missing) load_l1(cube, at, matrix, window);
    *start -= first;
    *k_start -= k_first;
    return (Matrix){at, round_up(window.rows, FRACTAL_ROWS), true, matrix->k_down};
}

cv_ref feed_operand(Cube *cube, const Product *product, int which, int64_t start, int64_t k_start) {
    Feed *feed = &cube->feeds[which];
    bool missing = turn_to(cube, &feed->l0, start * product->k + k_start);
    cv_ref dst =
        slot_ref(cube, &feed->l0, which ? CV_L0B : CV_L0A, product->operands[which].at.dtype);
    if (!missing) return dst;
    int64_t size = min64(feed->base, feed->size - start);
    int64_t k = min64(cube->base_k, product->k - k_start);
    Matrix chunk = chunk_with(cube, product, which, &start, &k_start);
    Window window = window_of(&chunk, start, size, k_start, k);
    await_l1(cube);
    MATMUL_ISSUE(cube->core, cube->site, l1_to_l0, dst, window_start(&chunk, window), window.rows,
                 window.columns, chunk.pitch, chunk.k_down);
    return dst;
}

/* One row of ND is also NZ, and this load takes any number of elements. */
static void load_row(Cube *cube, cv_ref dst, cv_ref src, int64_t elements) {
    MATMUL_ISSUE(cube->core, cube->site, nd2nz, dst, src, 1, elements,
                 .dst_column_stride_blocks = 1);
}

cv_ref feed_bias(Cube *cube, const Product *product, ResultTile tile) {
    cv_ref src = ref_moved(product->bias, tile.column);
    bool missing = turn_to(cube, &cube->bias_table, tile.column);
    cv_ref table =
        slot_ref(cube, &cube->bias_table, CV_BT, src.dtype == CV_INT32 ? CV_INT32 : CV_FLOAT);
    if (!missing) return table;
    if (memory_of_ref(cube->core, src) != CV_L1) {
        cv_ref l1 = slot_ref(cube, &cube->columns_l1, CV_L1, src.dtype);
        turn_to(cube, &cube->columns_l1, tile.column);
        load_row(cube, l1, src, tile.n);
        cube->loaded_l1 = true;
        src = l1;
    }
    await_l1(cube);
    int64_t bytes = round_up(tile.n * dtype_bytes(src.dtype), 2L * BLOCK_BYTES);
    MATMUL_ISSUE(cube->core, cube->site, load_bias, table, src, 1,
                 .burst_units =
                     bytes / core_state(cube->core)->platform->architecture->bias_unit_bytes);
    return table;
}

cv_ref feed_quant_words(Cube *cube, const Product *product, ResultTile tile) {
    cv_ref src = ref_moved(product->quant_words, tile.column);
    if (memory_of_ref(cube->core, src) != CV_L1) {
        cv_ref l1 = ref_moved_bytes(slot_ref(cube, &cube->columns_l1, CV_L1, CV_UINT32),
                                    cube->columns_l1.bytes);
        src.dtype = CV_UINT32;
        load_row(cube, l1, src, 2 * tile.n);
        src = l1;
        src.dtype = CV_UINT64;
    }
    cv_ref words = cube->memories[CV_FB];
    words.dtype = CV_UINT64;
    core_fence(cube->core, cube->site, CV_PIPE_MTE2, CV_PIPE_FIX);
    core_barrier(cube->core, cube->site, CV_PIPE_FIX);
    int64_t unit_bytes = core_state(cube->core)->platform->architecture->quant_unit_bytes;
    MATMUL_ISSUE(cube->core, cube->site, load_quant, words, src, 1,
                 .burst_units = ceil_div(tile.n * 8, unit_bytes));
    core_barrier(cube->core, cube->site, CV_PIPE_FIX);
    core_fence(cube->core, cube->site, CV_PIPE_FIX, CV_PIPE_MTE2);
    return words;
}
