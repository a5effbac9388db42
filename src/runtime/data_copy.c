/* The forms of Ascend C's DataCopy that are not one fixed instruction, and its Fill. */
#include "runtime/queues.h"

#include "base/math.h"

enum { GROUP_COLUMNS = 16 };

static cv_memory checked_memory(Core *core, cv_site site, const cv_ref *ref, const char *role) {
    if (!core_check_ref(core_state(core), ref, role, core_fault(core))) core_stop(core, site);
    return memory_of_ref(core, *ref);
}

void data_copy(Runtime *runtime, cv_site site, const cv_copy_fields *f) {
    Core *core = runtime->core;
    cv_memory to = checked_memory(core, site, &f->dst, "dst");
    if (to == CV_L1) {
        checked_memory(core, site, &f->src, "src");
        if (tscm_copy(runtime, site, (TscmCopy){CV_OP_COPY, .copy = *f})) return;
    }
    Fields *draft = core_draft(core, site);
    if (to == CV_BT) {
        draft->load_bias = (cv_load_bias_fields){
            f->dst, f->src, f->bursts, f->burst_blocks, f->src_gap_blocks, f->dst_gap_blocks};
        core_issue(core, &family_load_bias);
    } else if (to == CV_FB) {
        draft->load_quant = (cv_load_quant_fields){
            f->dst, f->src, f->bursts, f->burst_blocks, f->src_gap_blocks, f->dst_gap_blocks};
        core_issue(core, &family_load_quant);
    } else {
        draft->copy = *f;
        core_issue(core, &family_copy);
    }
}

/* The vendor's DataCopy counts in C++ elements, and those of a 4-bit type are bytes. Only fp4 to
 * or from GM is counted by its values. */
static int64_t counted_bits(cv_dtype dtype, bool reaches_gm) {
    return reaches_gm && DTYPE(dtype) & FP4_DTYPES ? 4 : max64(dtype_bits(dtype), 8);
}

/* A change of layout moves 4-bit values in pairs, and its fields count the pairs. */
static cv_ref in_whole_bytes(cv_ref ref) {
    if (dtype_bits(ref.dtype) < 8) ref.dtype = CV_UINT8;
    return ref;
}

void data_copy_elements(Runtime *runtime, cv_site site, cv_copy_fields f, int64_t elements) {
    Core *core = runtime->core;
    const Architecture *architecture = core_state(core)->platform->architecture;
    cv_memory to = checked_memory(core, site, &f.dst, "dst");
    cv_memory from = checked_memory(core, site, &f.src, "src");
    int64_t bits = counted_bits(f.src.dtype, to == CV_GM || from == CV_GM);
    int64_t bytes = elements * bits / 8;
    if (elements % block_elements(bits)) {
        fault_set(
            core_fault(core), CODE_MISALIGNED,
            "DataCopy moves whole blocks of %d bytes, so of these %lld elements it moves %lld",
            BLOCK_BYTES, (long long)elements,
            (long long)(elements - elements % block_elements(bits)));
        fault_hint(core_fault(core), "round the count up, or use DataCopyPad");
        core_warn(core, site);
    }
    bytes -= bytes % BLOCK_BYTES;
    f.bursts = 1;
    f.burst_blocks = to == CV_BT ? round_up(bytes, 2 * BLOCK_BYTES) / architecture->bias_unit_bytes
                     : to == CV_FB ? ceil_div(bytes, architecture->quant_unit_bytes)
                                   : bytes / BLOCK_BYTES;
    data_copy(runtime, site, &f);
}

static void copy_padded(Core *core, cv_site site, cv_copy_pad_fields fields) {
    for (int64_t left = fields.bursts; left > 0; left -= fields.bursts) {
        fields.bursts = min64(left, core_state(core)->platform->architecture->limits[LIMIT_BURSTS]);
        core_draft(core, site)->copy_pad = fields;
        core_issue(core, &family_copy_pad);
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
    core_draft(core, site)->nd2nz = f;
    core_issue(core, &family_nd2nz);
}

void data_copy_nz2nd(Runtime *runtime, cv_site site, const cv_nz2nd_fields_ *f) {
    Core *core = runtime->core;
    checked_memory(core, site, &f->dst, "dst");
    checked_memory(core, site, &f->src, "src");
    if (f->cols % GROUP_COLUMNS) {
        fault_set(core_fault(core), CODE_MISALIGNED, "dValue must be a multiple of %d, not %lld",
                  GROUP_COLUMNS, (long long)f->cols);
        core_stop(core, site);
    }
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
    if (size > 4 && bits >> 32 != (uint32_t)bits) {
        fault_set(core_fault(core), CODE_UNSUPPORTED,
                  "Fill is modelled only for a 64-bit value whose halves are equal, such as 0");
        core_stop(core, site);
    }
    for (int64_t width = 8 * size; width < 32; width *= 2) bits |= bits << width;
    /* The same bits over those that an earlier fill is still copying out change nothing. */
    if (runtime->has_filled && runtime->fill_bits == (uint32_t)bits)
        core_fence(core, site, CV_PIPE_MTE3, CV_PIPE_V);
    runtime->has_filled = true;
    runtime->fill_bits = (uint32_t)bits;
    room.dtype = CV_UINT32;
    core_draft(core, site)->vector =
        (cv_vector_fields){room, .op = CV_MOVE, .use_scalar = true, .scalar = (uint32_t)bits,
                           .extent = {piece / 4, true}};
    core_issue(core, &family_vector);
    core_fence(core, site, CV_PIPE_V, CV_PIPE_MTE3);
    room.dtype = dst.dtype;
    for (int64_t done = 0; done < bytes; done += piece)
        copy_padded(core, site,
                    (cv_copy_pad_fields){ref_moved_bytes(dst, done), room, 1,
                                         .burst_bytes = min64(piece, bytes - done)});
    core_barrier(core, site, CV_PIPE_MTE3);
}
