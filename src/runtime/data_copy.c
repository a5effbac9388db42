/* The copies of Ascend C that are not one fixed instruction, and its Fill. */
#include "runtime/calls.h"
#include "runtime/queues.h"

#include "base/math.h"

enum { GROUP_COLUMNS = 16 };

static __attribute__((noinline, cold)) _Noreturn void
refuse_ref(Core *core, cv_site site, const cv_ref *ref, const char *role) {
    core_check_ref(core_state(core), ref, role, core_fault(core));
    core_stop(core, site);
}

static inline cv_memory checked_memory(Core *core, cv_site site, const cv_ref *ref,
                                       const char *role) {
    const CoreState *state = core_state(core);
    if (!core_ref_is_sound(state, ref)) refuse_ref(core, site, ref, role);
    return core_buffer(state, ref->buffer)->memory;
}

/* ---- Whole blocks ---- */

static __attribute__((noinline)) void copy_to_cube(Runtime *runtime, cv_site site,
                                                   const cv_copy_fields *f, cv_memory to) {
    Core *core = runtime->core;
    if (to == CV_BT) {
        cv_load_bias_fields bias = {
            f->dst, f->src, f->bursts, f->burst_blocks, f->src_gap_blocks, f->dst_gap_blocks};
        ISSUE_FIELDS(core, site, load_bias, bias);
    } else if (to == CV_FB) {
        cv_load_quant_fields words = {
            f->dst, f->src, f->bursts, f->burst_blocks, f->src_gap_blocks, f->dst_gap_blocks};
        ISSUE_FIELDS(core, site, load_quant, words);
    } else {
        checked_memory(core, site, &f->src, "src");
        if (!tscm_copy(runtime, site, (TscmCopy){CV_OP_COPY, .copy = *f}))
            ISSUE_FIELDS(core, site, copy, *f);
    }
}

static inline void copy_to(Runtime *runtime, cv_site site, const cv_copy_fields *f, cv_memory to) {
    if (to == CV_L1 || to == CV_BT || to == CV_FB)
        copy_to_cube(runtime, site, f, to);
    else
        ISSUE_FIELDS(runtime->core, site, copy, *f);
}

void data_copy(Runtime *runtime, cv_site site, const cv_copy_fields *f) {
    core_begin_step(runtime->core, site);
    copy_to(runtime, site, f, checked_memory(runtime->core, site, &f->dst, "dst"));
}

/* The vendor's DataCopy counts in C++ elements, and those of a 4-bit type are bytes. Only fp4 to
 * or from GM is counted by its values. */
static int64_t counted_bits(cv_dtype dtype, bool reaches_gm) {
    return reaches_gm && DTYPE(dtype) & FP4_DTYPES ? 4 : max64(dtype_bits(dtype), 8);
}

static __attribute__((noinline, cold)) void warn_of_rest(Core *core, cv_site site, int64_t count,
                                                         int64_t bits) {
    fault_set(core_fault(core), CODE_MISALIGNED,
              "DataCopy moves whole blocks of %d bytes, so of these %lld elements it moves %lld",
              BLOCK_BYTES, (long long)count, (long long)(count - count % block_elements(bits)));
    fault_hint(core_fault(core), "round the count up, or use DataCopyPad");
    core_warn(core, site);
}

/* The bias table and FB have units of their own. */
static int64_t burst_units(Core *core, cv_memory to, int64_t blocks) {
    if (to == CV_BT)
        return round_up(blocks, 2) * BLOCK_BYTES / architecture_of(core)->bias_unit_bytes;
    if (to == CV_FB) return ceil_div(blocks * BLOCK_BYTES, architecture_of(core)->quant_unit_bytes);
    return blocks;
}

void data_copy_elements(Runtime *runtime, cv_site site, cv_copy_fields *f, int64_t count) {
    enum { BLOCK_BITS = 8 * BLOCK_BYTES };
    Core *core = runtime->core;
    core_begin_step(core, site);
    cv_memory to = checked_memory(core, site, &f->dst, "dst");
    cv_memory from = checked_memory(core, site, &f->src, "src");
    int64_t bits = counted_bits(f->src.dtype, to == CV_GM || from == CV_GM);
    if (count * bits % BLOCK_BITS) warn_of_rest(core, site, count, bits);
    f->bursts = 1;
    f->burst_blocks = burst_units(core, to, count * bits / BLOCK_BITS);
    copy_to(runtime, site, f, to);
}

/* The C API's pointers may have any type, so atomic stores go by their own. */
static void take_atomic_dtype(Core *core, cv_ref *dst, cv_ref *src) {
    const Modes *modes = &core_state(core)->modes;
    if (modes->atomic && modes->atomic_dtype) dst->dtype = src->dtype = modes->atomic_dtype;
}

void copy_bytes(Runtime *runtime, cv_site site, cv_copy_fields *f, int64_t count, bool then_drain) {
    take_atomic_dtype(runtime->core, &f->dst, &f->src);
    data_copy_elements(runtime, site, f, count * 8 / dtype_bits(f->src.dtype));
    if (then_drain) core_barrier(runtime->core, site, CV_PIPE_ALL);
}

/* ---- Any number of elements ---- */

/* On a5, a value that the call gives also fills the rest of a block that has no padding. */
void data_copy_pad(Core *core, cv_site site, cv_copy_pad_fields *f) {
    f->constant_pad = f->pad && architecture_of(core)->has_pad_modes;
    ISSUE_FIELDS(core, site, copy_pad, *f);
}

static void take_pitches(Core *core, cv_site site, cv_copy_pad_fields *f, int64_t gm_pitch_bytes,
                         int64_t ub_pitch_bytes) {
    f->gm_gap_bytes = gm_pitch_bytes - f->burst_bytes;
    f->compact = ub_pitch_bytes == f->burst_bytes && f->burst_bytes % BLOCK_BYTES;
    if (f->compact) return;
    if (ub_pitch_bytes % BLOCK_BYTES)
        call_refuse(
            core, site, CODE_MISALIGNED,
            "a pitch of %lld bytes in UB is neither the burst's length nor a multiple of 32",
            (long long)ub_pitch_bytes);
    int64_t padding_bytes = (f->left_elements + f->right_elements) * dtype_bytes(f->src.dtype);
    f->ub_gap_blocks =
        ub_pitch_bytes / BLOCK_BYTES - ceil_div(f->burst_bytes + padding_bytes, BLOCK_BYTES);
}

void load_pitched(Core *core, cv_site site, cv_copy_pad_fields *f, int64_t gm_pitch_bytes,
                  int64_t ub_pitch_bytes) {
    if (f->bursts > 1) take_pitches(core, site, f, gm_pitch_bytes, ub_pitch_bytes);
    ISSUE_FIELDS(core, site, copy_pad, *f);
}

void store_pitched(Core *core, cv_site site, cv_copy_pad_fields *f, int64_t gm_pitch_bytes,
                   int64_t ub_pitch_bytes) {
    take_atomic_dtype(core, &f->dst, &f->src);
    load_pitched(core, site, f, gm_pitch_bytes, ub_pitch_bytes);
}

/* ---- Changes of layout ---- */

/* These move 4-bit values in pairs, and their fields count the pairs. */
static cv_ref in_whole_bytes(cv_ref ref) {
    if (dtype_bits(ref.dtype) < 8) ref.dtype = CV_UINT8;
    return ref;
}

static void copy_padded(Core *core, cv_site site, cv_copy_pad_fields fields) {
    for (int64_t left = fields.bursts; left > 0; left -= fields.bursts) {
        fields.bursts = min64(left, architecture_of(core)->limits[LIMIT_BURSTS]);
        ISSUE_FIELDS(core, site, copy_pad, fields);
        bool loads = fields.pad;
        int64_t gm_bytes = fields.bursts * (fields.burst_bytes + fields.gm_gap_bytes);
        int64_t ub_bytes = fields.bursts * (round_up(fields.burst_bytes, BLOCK_BYTES) +
                                            fields.ub_gap_blocks * BLOCK_BYTES);
        fields.dst = ref_moved_bytes(fields.dst, loads ? ub_bytes : gm_bytes);
        fields.src = ref_moved_bytes(fields.src, loads ? gm_bytes : ub_bytes);
    }
}

/* No instruction converts on the way to UB, so each column of blocks is one copy. */
static void nd2nz_to_ub(Core *core, cv_site site, const cv_nd2nz_fields *f) {
    int64_t size = dtype_bytes(f->src.dtype);
    for (int64_t matrix = 0; matrix < f->matrices; matrix++) {
        cv_ref dst = ref_moved(f->dst, matrix * f->dst_matrix_stride_elements);
        cv_ref src = ref_moved(f->src, matrix * f->src_matrix_stride_elements);
        for (int64_t done = 0; done < f->cols * size; done += BLOCK_BYTES) {
            int64_t bytes = min64(BLOCK_BYTES, f->cols * size - done);
            copy_padded(core, site,
                        (cv_copy_pad_fields){
                            .dst = ref_moved_bytes(dst, done * f->dst_column_stride_blocks),
                            .src = ref_moved_bytes(src, done),
                            .bursts = f->rows,
                            .burst_bytes = bytes,
                            .gm_gap_bytes = f->src_pitch_elements * size - bytes,
                            .ub_gap_blocks = max64(f->dst_row_stride_blocks - 1, 0),
                            .right_elements = (BLOCK_BYTES - bytes) / size,
                            .pad = true,
                        });
        }
    }
}

void data_copy_nd2nz(Runtime *runtime, cv_site site, cv_nd2nz_fields f) {
    Core *core = runtime->core;
    cv_memory to = checked_memory(core, site, &f.dst, "dst");
    cv_memory from = checked_memory(core, site, &f.src, "src");
    f.dst = in_whole_bytes(f.dst), f.src = in_whole_bytes(f.src);
    if (!f.matrices) f.rows = 0; /* where the instruction's own field would mean 1 */
    if (to == CV_L1 && tscm_copy(runtime, site, (TscmCopy){CV_OP_ND2NZ, .nd2nz = f})) return;
    if (from == CV_GM && to == CV_UB && !f.transpose) {
        nd2nz_to_ub(core, site, &f);
        return;
    }
    ISSUE_FIELDS(core, site, nd2nz, f);
}

void copy_to_nz(Core *core, cv_site site, cv_nd2nz_fields *f, int64_t pitch_bytes,
                int64_t matrix_stride_bytes) {
    const NzLayout *layout = &core_state(core)->modes.nz_layout;
    int64_t size = dtype_bytes(f->src.dtype);
    if (pitch_bytes % size || matrix_stride_bytes % size)
        call_refuse(core, site, CODE_MISALIGNED,
                    "a stride in GM is not a whole number of elements");
    if (!layout->matrices)
        call_refuse(core, site, CODE_INVALID_ARGUMENT,
                    "this copy needs a call of asc_set_gm2l1_nz_para first");
    f->src_pitch_elements = pitch_bytes / size;
    f->src_matrix_stride_elements = matrix_stride_bytes / size;
    f->matrices = layout->matrices;
    f->dst_row_stride_blocks = layout->row_stride_blocks;
    f->dst_column_stride_blocks = layout->column_stride_blocks;
    f->dst_matrix_stride_elements = (int64_t)layout->matrix_stride_blocks * BLOCK_BYTES / size;
    ISSUE_FIELDS(core, site, nd2nz, *f);
}

void data_copy_nz2nd(Runtime *runtime, cv_site site, const cv_nz2nd_fields_ *f) {
    Core *core = runtime->core;
    checked_memory(core, site, &f->dst, "dst");
    checked_memory(core, site, &f->src, "src");
    if (f->cols % GROUP_COLUMNS)
        call_refuse(core, site, CODE_MISALIGNED, "dValue must be a multiple of %d, not %lld",
                    GROUP_COLUMNS, (long long)f->cols);
    cv_ref dst = in_whole_bytes(f->dst), src = in_whole_bytes(f->src);
    int64_t size = dtype_bytes(src.dtype);
    for (int64_t matrix = 0; matrix < f->matrices; matrix++)
        for (int64_t col = 0; col < f->cols; col += GROUP_COLUMNS)
            copy_padded(core, site,
                        (cv_copy_pad_fields){
                            .dst = ref_moved(dst, matrix * f->dst_matrix_stride_elements + col),
                            .src = ref_moved(src, matrix * f->src_matrix_stride_elements +
                                                      col * f->src_stride_rows),
                            .bursts = f->rows,
                            .burst_bytes = GROUP_COLUMNS * size,
                            .gm_gap_bytes = (f->dst_pitch_elements - GROUP_COLUMNS) * size,
                        });
}

/* ---- Fill ---- */

/* The manual has the caller of Fill order other pipes and cores after it, but not later stores. */
void fill_global(Runtime *runtime, cv_site site, cv_ref dst, int64_t elements, uint64_t bits) {
    enum { MOST_BYTES = 16 << 10 };
    Core *core = runtime->core;
    if (core_identity(core)->side == SIDE_CUBE || elements < 1) return;
    checked_memory(core, site, &dst, "dst");
    int64_t size = dtype_bytes(dst.dtype);
    cv_ref room = pool_scratch(runtime, site, CV_UB);
    int64_t bytes = min64(elements, 1LL << 40) * size;
    int64_t piece = min64(min64(round_up(bytes, BLOCK_BYTES), MOST_BYTES),
                          max64(core_buffer(core_state(core), room.buffer)->bytes, BLOCK_BYTES));
    if (size > 4 && bits >> 32 != (uint32_t)bits)
        call_refuse(core, site, CODE_UNSUPPORTED,
                    "Fill is modelled only for a 64-bit value whose halves are equal, such as 0");
    for (int64_t width = 8 * size; width < 32; width *= 2) bits |= bits << width;
    /* The same bits over those that an earlier fill is still copying out change nothing. */
    if (runtime->has_filled && runtime->fill_bits == (uint32_t)bits)
        core_fence(core, site, CV_PIPE_MTE3, CV_PIPE_V);
    runtime->has_filled = true;
    runtime->fill_bits = (uint32_t)bits;
    room.dtype = CV_UINT32;
    cv_vector_fields fill = {room, .op = CV_MOVE, .use_scalar = true, .scalar = (uint32_t)bits,
                             .extent = {piece / 4, true}};
    ISSUE_FIELDS(core, site, vector, fill);
    core_fence(core, site, CV_PIPE_V, CV_PIPE_MTE3);
    room.dtype = dst.dtype;
    for (int64_t done = 0; done < bytes; done += piece)
        copy_padded(core, site,
                    (cv_copy_pad_fields){ref_moved_bytes(dst, done), room, 1,
                                         .burst_bytes = min64(piece, bytes - done)});
    core_barrier(core, site, CV_PIPE_MTE3);
}
