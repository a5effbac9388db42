/* The calls on a matmul object. Each becomes a job, which a cube core runs at once, and a vector
 * core sends to its cube. */
#include "runtime/matmul_object.h"

enum { MOST_OBJECTS = 4 };

bool matmul_register(Runtime *runtime, cv_site site, int64_t objects) {
    Call call = {.core = runtime->core, .site = site};
    const CoreIdentity *identity = core_identity(call.core);
    Client *client = &runtime->matmuls->client;
    if (objects < 1 || objects > MOST_OBJECTS)
        call_fail(&call, CODE_INVALID_ARGUMENT,
                  "use one object for several products, with SetSingleShape",
                  "a kernel can register 1 to %d matmul objects, not %lld", MOST_OBJECTS,
                  (long long)objects);
    if (identity->side == SIDE_CUBE) {
        if (identity->mixed) matmul_serve(runtime, site);
        return identity->mixed;
    }
    if (!identity->mixed)
        call_fail(&call, CODE_NO_SUCH_PATH, HINT_MIX,
                  "a matmul needs a cube core, and this launch has vector cores only");
    if (client->core)
        call_fail(&call, CODE_INVALID_ARGUMENT, "pass every object to one REGIST_MATMUL_OBJ",
                  "the cube has been serving since line %d, and never comes here",
                  client->site.line);
    client_open(client, call.core, site, objects);
    tscm_check_registration(runtime, site);
    return false;
}

void matmuls_close(Runtime *runtime) {
    if (runtime->matmuls->client.core) client_close(&runtime->matmuls->client);
    if (runtime->matmuls->cube.core) cube_drain(&runtime->matmuls->cube);
}

/* False if this core skips the object's calls. */
static bool begin_call(Call *call, Runtime *runtime, cv_site site, cv_matmul *mm) {
    *call = (Call){runtime, runtime->core, site, mm, object_of(mm), NULL};
    if (core_identity(call->core)->side == SIDE_CUBE) return true;
    if (mm->cube_only && !core_identity(call->core)->mixed)
        call_fail(call, CODE_NO_SUCH_PATH, "launch it on cube cores",
                  "a matmul needs a cube core, and this launch has vector cores only");
    if (mm->cube_only) return false;
    call->client = &runtime->matmuls->client;
    if (call->client->core) return true;
    call_fail(call, CODE_INVALID_ARGUMENT,
              "let every core reach REGIST_MATMUL_OBJ first; in C, that is cv_matmul_serve",
              "a vector core calls a matmul, and no cube is serving it");
}

static Job new_job(const Call *call, JobKind kind) {
    return (Job){.kind = kind,
                 .replies = call->client ? REPLY_AT_END : REPLY_NEVER,
                 .site = call->site,
                 .earlier_tile = call->object->tile,
                 .product = call->object->product};
}

static Ticket start(const Call *call, const Job *job) {
    if (!call->client) {
        cube_run(call->runtime, 0, job);
        return (Ticket){0};
    }
    Ticket ticket = client_send(call->client, job);
    if (job_computes(job)) call_note_reads(call, ticket.finished);
    return ticket;
}

static void run(const Call *call, const Job *job) {
    Ticket ticket = start(call, job);
    if (call->client) client_await(call->client, call->site, ticket);
}

static bool is_relayed(const Call *call, const Output *output) {
    return call->client && memory_of_ref(call->core, output->at) == CV_UB;
}

static void run_store(const Call *call, Job *job, ResultTile tile) {
    if (is_relayed(call, &job->output))
        client_store_in_ub(call->client, job, tile);
    else
        run(call, job);
}

static uint64_t new_name(const Call *call) { return ++call->runtime->matmuls->names; }

/* ---- Tile by tile ---- */

/* With no workspace, each tile is computed when it is fetched. */
static void begin_async(const Call *call) {
    Object *object = call->object;
    object->async = true;
    object->fetched = 0;
    object->parked = (Output){0};
    cv_matmul_call parking = {.c = object->operands[CV_MATMUL_WORKSPACE], .sequential = true};
    if (!parking.c.buffer) return;
    object->parked = call_make_output(call, &parking);
    if (memory_of_ref(call->core, parking.c) != CV_GM)
        call_fail(call, CODE_INVALID_ARGUMENT, "pass SetWorkspace a GlobalTensor",
                  "the matmul's workspace is not in GM");
    Job job = new_job(call, JOB_ALL);
    job.replies = REPLY_EACH_TILE;
    job.output = object->parked;
    job.tile = object->tile = product_tiles(&job.product) == 1 ? new_name(call) : 0;
    object->ticket = start(call, &job);
}

static void compute_tile(const Call *call, bool accumulate) {
    Object *object = call->object;
    if (accumulate && product_tiles(&object->product) > 1)
        call_fail(call, CODE_INVALID_ARGUMENT,
                  "make singleCoreM and singleCoreN at most baseM and baseN",
                  "enPartialSum adds to one tile in L0C, and this product has %lld",
                  (long long)product_tiles(&object->product));
    if (accumulate && !object->tile)
        call_fail(call, CODE_INVALID_ARGUMENT, "start each sum with Iterate(false)",
                  "enPartialSum adds to the matmul's tile in L0C, and it has none there");
    Job job = new_job(call, JOB_COMPUTE);
    job.accumulate = accumulate;
    job.index = object->index = object->next;
    job.tile = object->tile = new_name(call);
    object->async = false;
    run(call, &job);
}

bool matmul_iterate(Runtime *runtime, cv_site site, const cv_matmul_call *given) {
    Call call;
    if (!begin_call(&call, runtime, site, given->mm)) return false;
    call_need_part(&call, CV_MATMUL_NO_ITERATE, "Iterate", "iterateMode");
    Object *object = call.object;
    if (call.client && call.mm->paired)
        call_fail(&call, CODE_INVALID_ARGUMENT, "use IterateAll, with c in GM",
                  "with IBShare on both a and b, a matmul cannot go tile by tile");
    /* A kernel that counts the tiles itself makes one asynchronous call for them all. */
    int64_t tiles = object->next ? product_tiles(&object->product) : 0;
    bool ended = object->next && object->next == tiles;
    if (ended || (object->next && object->async && object->fetched == tiles))
        object->next = 0, object->serial = 0;
    if (ended) return false;
    if (!object->next || !object->async) call_make_product(&call);
    if (!product_tiles(&object->product)) return false;
    if (!given->async || given->accumulate || !call.client) {
        if (object->next && object->async)
            call_fail(&call, CODE_INVALID_ARGUMENT, "use one kind until the product ends",
                      "the matmul's iteration began asynchronously, and this call is synchronous");
        compute_tile(&call, given->accumulate);
    } else if (!object->next) {
        begin_async(&call);
    } else if (!object->async) {
        compute_tile(&call, false);
    }
    object->next++;
    return true;
}

/* Waits for the next tile in the workspace, and gives where it is. */
static Output take_parked(const Call *call, ResultTile tile) {
    Object *object = call->object;
    uint64_t later = (uint64_t)(product_tiles(&object->product) - object->fetched);
    client_await(call->client, call->site,
                 (Ticket){object->ticket.reply - later, object->ticket.finished - (later > 0)});
    Output parked = object->parked;
    Runs runs = output_runs(&parked, tile);
    object->parked.at = ref_moved_bytes(parked.at, runs.count * runs.pitch_bytes);
    return parked;
}

static cv_ref get_async(const Call *call, const cv_matmul_call *given) {
    Object *object = call->object;
    if (object->fetched == product_tiles(&object->product))
        call_fail(call, CODE_DEADLOCK, "call GetTensorC once for each tile",
                  "GetTensorC waits for a tile, and all %lld have been fetched",
                  (long long)object->fetched);
    int64_t index = object->fetched++;
    ResultTile tile = product_tile(&object->product, index);
    Output parked = object->parked.at.buffer ? take_parked(call, tile) : (Output){0};
    if (parked.at.buffer && !given->c.buffer) return parked.at;
    Output output = call_make_output(call, given);
    bool relayed = is_relayed(call, &output);
    if (relayed && !parked.at.buffer) {
        Fault *fault = core_fault(call->core);
        fault_set(fault, CODE_INVALID_ARGUMENT,
                  "an asynchronous matmul has no workspace for its tiles");
        fault_hint(fault, "call SetWorkspace before Iterate, with room for one core's share of c");
        core_warn(call->core, call->site);
    }
    if (relayed && parked.at.dtype == output.at.dtype &&
        client_fetch(call->client, call->site, &output, &parked, tile))
        return given->c;
    /* No copy reaches that place from the workspace, so the cube computes the tile for it. */
    Job job = new_job(call, JOB_STORE);
    job.index = index;
    job.output = output;
    job.tile = parked.at.buffer ? object->tile : 0;
    for (int i = 0; i < READ_OPERANDS && !parked.at.buffer; i++)
        tscm_check_read(call->runtime, call->site, object->operands[i]);
    run_store(call, &job, tile);
    return given->c;
}

cv_ref matmul_get(Runtime *runtime, cv_site site, const cv_matmul_call *given) {
    Call call;
    if (!begin_call(&call, runtime, site, given->mm)) return given->c;
    call_need_part(&call, CV_MATMUL_NO_GET, "GetTensorC", "enableGetTensorC");
    Object *object = call.object;
    if (object->async) return get_async(&call, given);
    if (!object->tile)
        call_fail(&call, CODE_INVALID_ARGUMENT,
                  "call it after each Iterate that gives true, and before End",
                  "GetTensorC has no tile to fetch");
    Job job = new_job(&call, JOB_STORE);
    job.index = object->index;
    job.tile = object->tile;
    job.output = call_make_output(&call, given);
    run_store(&call, &job, product_tile(&job.product, job.index));
    return given->c;
}

/* ---- All tiles ---- */

static void forget_iteration(Object *object) {
    object->serial = object->tile = 0;
    object->next = 0;
    object->async = false;
}

void matmul_all(Runtime *runtime, cv_site site, const cv_matmul_call *given) {
    Call call;
    if (!begin_call(&call, runtime, site, given->mm)) return;
    call_need_part(&call, CV_MATMUL_NO_ALL, "IterateAll", "iterateMode");
    Object *object = call.object;
    object->serial = 0;
    if (!given->skip) call_make_product(&call);
    Job job =
        new_job(&call, given->skip || !product_tiles(&object->product) ? JOB_NOTHING : JOB_ALL);
    job.paired = call.mm->paired;
    if (job.kind == JOB_ALL) job.output = call_make_output(&call, given);
    forget_iteration(object);
    if (job.kind == JOB_ALL && is_relayed(&call, &job.output)) {
        if (job.paired || job.output.sequential)
            call_fail(&call, CODE_INVALID_ARGUMENT, "store c to GM",
                      "IterateAll cannot store c to UB %s",
                      job.paired ? "with IBShare on both a and b" : "sequentially");
        client_store_in_ub(call.client, &job, (ResultTile){0, 0, job.product.m, job.product.n});
    } else if (given->async) {
        object->awaited = start(&call, &job);
    } else {
        run(&call, &job);
    }
    object->waits += given->async && !given->unawaited;
}

void matmul_wait(Runtime *runtime, cv_site site, cv_matmul *mm) {
    Call call;
    if (!begin_call(&call, runtime, site, mm) || !call.client) return;
    if (!call.object->waits)
        call_fail(&call, CODE_DEADLOCK, "call IterateAll<false> first, with waitIterateAll = true",
                  "WaitIterateAll waits for a signal that no IterateAll will send");
    call.object->waits--;
    client_await(call.client, site, call.object->awaited);
}

void matmul_end(Runtime *runtime, cv_site site, cv_matmul *mm) {
    Call call;
    Object *object = object_of(mm);
    if ((!object->tile && !object->async) || !begin_call(&call, runtime, site, mm)) return;
    if (object->async && object->parked.at.buffer) client_await(call.client, site, object->ticket);
    Job job = new_job(&call, JOB_END);
    job.replies = REPLY_NEVER;
    start(&call, &job);
    forget_iteration(object);
}
