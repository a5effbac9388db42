/* race, on a TSCM buffer that both vector cores share. The cube carries out their requests one at a
 * time, so its own pipes show no race; but the chip takes two unordered requests in either order.
 * That matters only where a copy changes bytes, so two copies of the same values are no finding. */
#include "runtime/matmul.h"

#include "base/math.h"

static cv_ref destination(const TscmCopy *copy) {
    return copy->opcode == CV_OP_COPY ? copy->copy.dst : copy->nd2nz.dst;
}

static int64_t address_of(Core *core, cv_ref ref) {
    return core_buffer(core_state(core), ref.buffer)->address + ref.offset_bytes;
}

static const uint8_t *settled_l1(Core *core, cv_site site) {
    core_await_pipes(core, site, PIPE(MTE2));
    return core_state(core)->memories[CV_L1]->bytes;
}

const uint8_t *shared_save(Core *core, const Job *job) {
    const Buffer *buffer = core_buffer(core_state(core), destination(&job->copy).buffer);
    return memcpy(core_scratch(core, (size_t)buffer->bytes + 1),
                  settled_l1(core, job->site) + buffer->address, (size_t)buffer->bytes);
}

static Footprint written_bytes(Core *core, const TscmCopy *copy) {
    Footprint bytes;
    int64_t start = address_of(core, destination(copy));
    if (copy->opcode == CV_OP_COPY) {
        const cv_copy_fields *f = &copy->copy;
        footprint_init(&bytes, start, f->burst_blocks * BLOCK_BYTES);
        footprint_repeat(&bytes, f->bursts, (f->burst_blocks + f->dst_gap_blocks) * BLOCK_BYTES);
        return bytes;
    }
    const cv_nd2nz_fields *f = &copy->nd2nz;
    int64_t size = dtype_bytes(f->dst.dtype);
    footprint_init(&bytes, start, BLOCK_BYTES);
    footprint_repeat(&bytes, f->rows, max64(f->dst_row_stride_blocks, 1) * BLOCK_BYTES);
    footprint_repeat(&bytes, ceil_div(f->cols * size, BLOCK_BYTES),
                     f->dst_column_stride_blocks * BLOCK_BYTES);
    footprint_repeat(&bytes, max64(f->matrices, 1), f->dst_matrix_stride_elements * size);
    return bytes;
}

static bool unordered(const SharedUse *use, const Postmark *mark) {
    return use->client && use->client != mark->sender && mark->known[use->client] < use->number;
}

/* A client's newer use of the same bytes stands for its older one. */
static void remember(SharedUses *uses, SharedUse use) {
    for (SharedUse *old = uses->items; old < uses->items + COUNT_OF(uses->items); old++) {
        if (old->client != use.client || old->writes != use.writes ||
            old->bytes.start != use.bytes.start || !footprint_same_shape(&old->bytes, &use.bytes))
            continue;
        *old = use;
        return;
    }
    uses->items[uses->count++ % COUNT_OF(uses->items)] = use;
}

static void report(Core *core, cv_ref ref, const SharedUse *later, const SharedUse *earlier) {
    Fault *fault = core_fault(core);
    long long first = core_identity(core)->block * core_identity(core)->vectors - 1;
    fault_set(fault, CODE_RACE,
              "both vector cores share %s, and nothing orders vector %lld's %s it with vector "
              "%lld's %s it on line %d%s",
              buffer_label(core_buffer(core_state(core), ref.buffer)).chars, first + later->client,
              later->writes ? "copy into" : "matmul from", first + earlier->client,
              earlier->writes ? "copy into" : "matmul from", earlier->site.line,
              later->writes && earlier->writes ? ", which has other values" : "");
    fault_hint(
        fault,
        "clear mask bit 2 (scmBlockGroup), so that each has its own copy; or let each write "
        "its own part, with a cross-core barrier on MTE3 between the copies and the matmuls");
    core_error(core, later->site);
}

/* Whether the copy has changed a block of `within`. */
static bool changes(const Footprint *written, const Footprint *within, const Buffer *buffer,
                    const uint8_t *before) {
    if (!footprints_overlap(written, within)) return false;
    for (int64_t at = 0; at < buffer->bytes; at += BLOCK_BYTES) {
        if (memcmp(before + at, buffer->host + at, BLOCK_BYTES) == 0) continue;
        Footprint block;
        footprint_init(&block, buffer->address + at, BLOCK_BYTES);
        if (footprints_overlap(&block, within)) return true;
    }
    return false;
}

void shared_note_copy(SharedUses *uses, Core *core, const Postmark *mark, const Job *job,
                      const uint8_t *before) {
    cv_ref dst = destination(&job->copy);
    settled_l1(core, job->site);
    const Buffer *buffer = core_buffer(core_state(core), dst.buffer);
    SharedUse use = {mark->sender, mark->number, true, job->site, written_bytes(core, &job->copy)};
    bool reported = false;
    for (SharedUse *old = uses->items; old < uses->items + COUNT_OF(uses->items); old++) {
        if (!unordered(old, mark) || !footprints_overlap(&old->bytes, &use.bytes)) continue;
        if (!reported && changes(&use.bytes, &old->bytes, buffer, before)) {
            report(core, dst, &use, old);
            reported = true;
        }
        /* This core has now written those bytes itself, so it may read them. */
        if (old->writes) old->client = 0;
    }
    if (changes(&use.bytes, &use.bytes, buffer, before)) remember(uses, use);
}

static void note_read(SharedUses *uses, Core *core, const Postmark *mark, cv_site site, cv_ref ref,
                      int64_t bytes) {
    if (!ref.buffer || memory_of_ref(core, ref) != CV_L1) return;
    SharedUse use = {mark->sender, mark->number, false, site, {0}};
    footprint_init(&use.bytes, address_of(core, ref), bytes);
    for (SharedUse *old = uses->items; old < uses->items + COUNT_OF(uses->items); old++) {
        if (!old->writes || !unordered(old, mark) || !footprints_overlap(&old->bytes, &use.bytes))
            continue;
        report(core, ref, &use, old);
        break;
    }
    remember(uses, use);
}

void shared_note_product(SharedUses *uses, Core *core, const Postmark *mark, const Job *job) {
    const Product *product = &job->product;
    /* A paired product runs only when both cores have asked for it. */
    Postmark both = *mark;
    for (int i = 0; i < GROUP_CORES && job->paired; i++) both.known[i] = UINT32_MAX;
    for (int i = 0; i < 2; i++) {
        const Matrix *matrix = &product->operands[i];
        int64_t columns = !matrix->k_down ? product->k : i ? product->n : product->m;
        int64_t row_bytes = round_up(columns * dtype_bytes(matrix->at.dtype), BLOCK_BYTES);
        note_read(uses, core, &both, job->site, matrix->at,
                  min64(matrix->pitch, 1 << 20) * min64(row_bytes, 1 << 20));
    }
    note_read(uses, core, &both, job->site, product->bias,
              product->n * dtype_bytes(product->bias.dtype));
}
