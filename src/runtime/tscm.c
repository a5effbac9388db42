/* The rules of TSCM, a queue whose buffers are in the cube's L1 and whose steps a vector core
 * takes. That core issues no flags for it: its copies and matmuls are requests, which the cube
 * carries out in order. On a cube that works by itself, it is an ordinary queue from GM to L1. */
#include "runtime/queues.h"

#include "base/math.h"

enum { MOST_BUFFERS_AND_OBJECTS = 10 };

static const Buffer *buffer_of(Runtime *runtime, const Lent *lent) {
    return core_buffer(core_state(runtime->core), lent->buffer);
}

static void check_limit(Runtime *runtime, cv_site site) {
    int64_t buffers = runtime->queues->tscm_buffers;
    int64_t objects = runtime->matmuls->client.objects;
    if (buffers + objects > MOST_BUFFERS_AND_OBJECTS)
        runtime_misuse(runtime, site, "use fewer buffers, or fill some from GM, which do not count",
                       "TSCM buffers from VECIN (%lld) and matmul objects (%lld) make %lld, and "
                       "there are event ids for %d",
                       (long long)buffers, (long long)objects, (long long)buffers + objects,
                       MOST_BUFFERS_AND_OBJECTS);
}

/* From the top of L1 down. Unless they share one, each vector core has a copy, the first lowest. */
cv_ref tscm_take(Runtime *runtime, const cv_queue_fields *fields, Allocation request) {
    if (fields->from != CV_AT_GM && fields->from != CV_AT_VECIN)
        runtime_misuse(runtime, request.site, "give it the position VECIN or GM",
                       "a TSCM queue cannot be filled from %s", position_name(fields->from));
    if (fields->pool.index)
        runtime_misuse(runtime, request.site, "call InitBuffer on the TPipe",
                       "a TSCM queue cannot take its buffers from a TBufPool");
    char name[NAME_BYTES];
    pool_admit(runtime, fields->pool, &request, name);
    if (fields->from == CV_AT_VECIN) runtime->queues->tscm_buffers += (int32_t)request.slots;
    check_limit(runtime, request.site);
    const CoreIdentity *identity = core_identity(runtime->core);
    bool staggered = !fields->shared && identity->side == SIDE_VECTOR;
    int64_t bytes = request.elements * (staggered ? identity->sub_blocks : 1);
    int64_t address = 0;
    if (!core_reserve(core_state(runtime->core), &request, bytes, true, &address,
                      core_fault(runtime->core)))
        core_stop(runtime->core, request.site);
    runtime->queues->tscm_bytes += request.slots * bytes;
    if (staggered) address += identity->sub_block * request.slots * request.elements;
    return runtime_place(runtime, request, address);
}

void tscm_check_registration(Runtime *runtime, cv_site site) {
    check_limit(runtime, site);
    const Queues *queues = runtime->queues;
    for (const Lent *lent = queues->lent; lent < queues->lent + queues->lent_count; lent++) {
        const Buffer *buffer = buffer_of(runtime, lent);
        if (!lent->owner->tscm || buffer->slot) continue;
        Fault *fault = core_fault(runtime->core);
        fault_set(fault, CODE_QUEUE_MISUSE,
                  "the TSCM queue %s gets its buffers before the matmul is registered, on line %d",
                  buffer->name, site.line);
        fault_hint(fault, "the manual wants REGIST_MATMUL_OBJ before any InitBuffer");
        core_warn(runtime->core, buffer->site);
    }
}

static const Lent *tscm_buffer(const Runtime *runtime, cv_ref ref) {
    const Queues *queues = runtime->queues;
    for (const Lent *lent = queues->lent; lent < queues->lent + queues->lent_count; lent++)
        if (lent->buffer == ref.buffer && lent->owner->tscm) return lent;
    return NULL;
}

void tscm_check_read(Runtime *runtime, cv_site site, cv_ref ref) {
    const Lent *lent = tscm_buffer(runtime, ref);
    if (lent && lent->stage != STAGE_POPPED)
        queue_out_of_order(runtime, site, lent, "read by a matmul");
}

void tscm_check_write(Runtime *runtime, cv_site site, cv_ref ref) {
    const Lent *lent = tscm_buffer(runtime, ref);
    if (lent && lent->stage != STAGE_ALLOCATED) queue_out_of_order(runtime, site, lent, "filled");
}

void tscm_report_unfreed(Runtime *runtime, const Lent *lent) {
    Fault *fault = core_fault(runtime->core);
    fault_set(fault, CODE_QUEUE_MISUSE, "%s is %s here and never freed",
              buffer_label(buffer_of(runtime, lent)).chars, stage_name(lent->stage));
    fault_hint(fault, "a TSCM buffer must go through AllocTensor, EnQue, DeQue and FreeTensor");
    core_error(runtime->core, lent->site);
}

/* ---- Copies ---- */

static bool moves_nothing(const TscmCopy *copy) {
    return copy->opcode == CV_OP_COPY ? copy->copy.bursts < 1 || copy->copy.burst_blocks < 1
                                      : copy->nd2nz.rows < 1 || copy->nd2nz.cols < 1;
}

static void check_source(Runtime *runtime, cv_site site, const Lent *lent, cv_ref src) {
    cv_memory wanted = lent->owner->tscm_source;
    cv_memory given = memory_of_ref(runtime->core, src);
    if (given != wanted)
        runtime_misuse(
            runtime, site, "declare the queue with the position that its data comes from",
            "%s is a TSCM queue from %s, and this copy fills it from %s",
            buffer_of(runtime, lent)->name, wanted == CV_UB ? "VECIN" : "GM", memory_name(given));
}

bool tscm_copy(Runtime *runtime, cv_site site, TscmCopy copy) {
    Core *core = runtime->core;
    bool plain = copy.opcode == CV_OP_COPY;
    const Lent *lent = tscm_buffer(runtime, plain ? copy.copy.dst : copy.nd2nz.dst);
    if (!lent) return false;
    if (lent->stage != STAGE_ALLOCATED) queue_out_of_order(runtime, site, lent, "filled");
    check_source(runtime, site, lent, plain ? copy.copy.src : copy.nd2nz.src);
    if (moves_nothing(&copy)) {
        fault_set(core_fault(core), CODE_INVALID_ARGUMENT, "this copy moves nothing into %s",
                  buffer_label(buffer_of(runtime, lent)).chars);
        fault_hint(core_fault(core), plain ? "give it a count or a length above 0"
                                           : "a new Nd2NzParams is all zeros: set ndNum, nValue, "
                                             "dValue, srcDValue, dstNzC0Stride and dstNzNStride");
        core_warn(core, site);
        return true;
    }
    if (core_identity(core)->side == SIDE_CUBE) return false;
    if (!runtime->matmuls->client.core) {
        /* Where the cube runs the same lines, it makes a copy from GM itself. */
        if (lent->owner->tscm_source == CV_GM ||
            core_state(core)->platform->architecture->sides_share_memory)
            return false;
        runtime_misuse(runtime, site, "call REGIST_MATMUL_OBJ first, without ASCENDC_CUBE_ONLY",
                       "a vector core fills %s through the matmul's cube, and none is serving it",
                       buffer_of(runtime, lent)->name);
    }
    copy.shared = lent->owner->shared;
    client_copy(&runtime->matmuls->client, site, copy);
    return true;
}
