/* A vector core's side of the matmul server. A request is a letter that leaves behind the core's
 * earlier stores, and S waits for a reply. Whatever passes between UB and the cube goes through a
 * relay area in GM, in three parts: for results, for copies into TSCM, and for operands. */
#include "runtime/matmul.h"

#include "base/math.h"

enum {
    CUBE = 0,
    PART_BYTES = RELAY_BYTES / 4, /* as much as any UB holds */
    COPIES_START_BYTES = PART_BYTES,
    KEPT_START_BYTES = 2 * PART_BYTES
};

static const Purpose awaiting = {
    .name = "for the cube to answer a matmul call",
    .hint = "the cube must reach REGIST_MATMUL_OBJ too; fetch each tile before waiting for the "
            "other vector core, whose matmul may need its place in L0C; and with IBShare both "
            "vector cores must call IterateAll equally often"};

void client_open(Client *client, Core *core, cv_site site, int64_t objects) {
    *client = (Client){.core = core, .site = site, .objects = objects};
}

/* On the chip each object takes two cross-core ids. */
static void check_ids(const Client *client) {
    for (int64_t id = 0; id < 2 * client->objects; id++) {
        const cv_site *site = core_last_cross_set(client->core, id);
        if (!site) continue;
        Fault *fault = core_fault(client->core);
        fault_set(fault, CODE_FLAG_MISUSE,
                  "cross-core flag %lld also serves the matmul objects of line %d", (long long)id,
                  client->site.line);
        fault_hint(fault, "use an id from %lld to 10", 2 * (long long)client->objects);
        core_warn(client->core, *site);
    }
}

void client_close(Client *client) {
    check_ids(client);
    client_send(client, &(Job){.kind = JOB_QUIT, .site = client->site});
}

Ticket client_send(Client *client, const Job *job) {
    core_post(client->core, job->site, CUBE, CV_PIPE_MTE3, job, sizeof *job);
    client->replies_due += job->replies == REPLY_EACH_TILE ? (uint64_t)product_tiles(&job->product)
                                                           : job->replies == REPLY_AT_END;
    return (Ticket){client->replies_due, ++client->sent};
}

void client_await(Client *client, cv_site site, Ticket ticket) {
    for (; client->replies_taken < ticket.reply; client->replies_taken++)
        core_receive(client->core, site, 1U << CUBE, NULL, &awaiting);
    if (ticket.finished > client->finished) client->finished = ticket.finished;
}

static void finish(Client *client, cv_site site, uint64_t request) {
    if (client->finished >= request) return;
    Job nothing = {.kind = JOB_NOTHING, .replies = REPLY_AT_END, .site = site};
    client_await(client, site, client_send(client, &nothing));
}

/* ---- The relay area ---- */

static cv_ref relay_at(Client *client, int64_t offset_bytes, cv_dtype dtype) {
    if (!client->relay.buffer)
        client->relay = core_relay(client->core, 1 + (int)core_identity(client->core)->sub_block);
    cv_ref ref = ref_moved_bytes(client->relay, offset_bytes);
    ref.dtype = dtype;
    return ref;
}

static cv_ref as_bytes(cv_ref ref) {
    ref.dtype = CV_UINT8;
    return ref;
}

/* Before anything in GM is sized by it. */
static void need_in_ub(Client *client, cv_site site, const char *what, int64_t bytes) {
    if (bytes <= core_state(client->core)->platform->architecture->capacity_bytes[CV_UB]) return;
    Fault *fault = core_fault(client->core);
    fault_set(fault, CODE_OUT_OF_BOUNDS, "%s spans %lld bytes, which is more than UB has", what,
              (long long)bytes);
    fault_hint(fault, "use a smaller share, or keep it in GM");
    core_stop(client->core, site);
}

/* Runs of bytes between UB and GM, the same runs on each side but for their starts and pitches. */
static void move_runs(Client *client, cv_site site, cv_ref dst, cv_ref src, Runs ub, Runs gm) {
    bool loads = memory_of_ref(client->core, dst) == CV_UB;
    if (ub.count == 1 || (ub.pitch_bytes == ub.bytes && gm.pitch_bytes == gm.bytes)) {
        ub = (Runs){ub.start_bytes, 1, ub.count * ub.bytes, 0};
        gm.pitch_bytes = ub.bytes;
    }
    Modes *modes = &core_state(client->core)->modes;
    cv_atomic usual = modes->atomic;
    modes->atomic = CV_ATOMIC_OFF;
    int64_t most = core_state(client->core)->platform->architecture->limits[LIMIT_BURSTS];
    for (int64_t first = 0; first < ub.count; first += most) {
        int64_t in_ub = ub.start_bytes + first * ub.pitch_bytes;
        int64_t in_gm = gm.start_bytes + first * gm.pitch_bytes;
        MATMUL_ISSUE(client->core, site, copy_pad,
                     ref_moved_bytes(as_bytes(dst), loads ? in_ub : in_gm),
                     ref_moved_bytes(as_bytes(src), loads ? in_gm : in_ub),
                     min64(most, ub.count - first), ub.bytes, gm.pitch_bytes - ub.bytes,
                     .ub_gap_blocks = max64(ub.pitch_bytes - ub.bytes, 0) / BLOCK_BYTES);
    }
    modes->atomic = usual;
}

static void send_out(Client *client, cv_site site, cv_ref dst, cv_ref src, Runs runs) {
    core_fence(client->core, site, CV_PIPE_V, CV_PIPE_MTE3);
    move_runs(client, site, dst, src, runs, runs);
}

/* The call returns when the bytes are there, so whatever the kernel does next comes after. */
static void bring_in(Client *client, cv_site site, cv_ref dst, cv_ref src, Runs ub, Runs gm) {
    core_fence(client->core, site, CV_PIPE_V, CV_PIPE_MTE2);
    core_fence(client->core, site, CV_PIPE_MTE3, CV_PIPE_MTE2);
    move_runs(client, site, dst, src, ub, gm);
    core_fence(client->core, site, CV_PIPE_MTE2, CV_PIPE_S);
}

cv_ref client_keep(Client *client, cv_site site, Kept *kept, cv_ref from, int64_t bytes) {
    need_in_ub(client, site, "the matmul's operand", bytes);
    if (bytes > kept->room_bytes) {
        int64_t room =
            round_up(max64(bytes, min64(2 * kept->room_bytes, PART_BYTES)), FRACTAL_BYTES);
        if (KEPT_START_BYTES + client->kept_bytes + room > RELAY_BYTES) {
            fault_set(core_fault(client->core), CODE_LIMIT,
                      "the matmuls of one core have over %d bytes of operands in UB",
                      RELAY_BYTES - KEPT_START_BYTES);
            core_stop(client->core, site);
        }
        *kept = (Kept){KEPT_START_BYTES + client->kept_bytes, room, 0, 0};
        client->kept_bytes += room;
    }
    cv_ref copy = relay_at(client, kept->start_bytes, from.dtype);
    if (bytes > kept->bytes) {
        finish(client, site, kept->last_use);
        send_out(client, site, copy, from, (Runs){0, 1, bytes, bytes});
        kept->bytes = bytes;
    }
    return copy;
}

static bool on_blocks(Runs runs) {
    return runs.start_bytes % BLOCK_BYTES == 0 &&
           (runs.count == 1 || runs.pitch_bytes == runs.bytes ||
            runs.pitch_bytes % BLOCK_BYTES == 0);
}

void client_store_in_ub(Client *client, Job *job, ResultTile tile) {
    cv_ref ub = job->output.at;
    cv_ref relay = job->output.at = relay_at(client, 0, ub.dtype);
    Runs runs = output_runs(&job->output, tile);
    int64_t end = runs.start_bytes + runs_extent_bytes(runs);
    need_in_ub(client, job->site, "the matmul's result", end);
    /* A tile that shares blocks with its neighbours is stored among a copy of them. */
    if (!on_blocks(runs)) {
        runs.start_bytes -= runs.start_bytes % BLOCK_BYTES;
        runs = (Runs){runs.start_bytes, 1, round_up(end, BLOCK_BYTES) - runs.start_bytes, 0};
        send_out(client, job->site, relay, ub, runs);
    }
    client_await(client, job->site, client_send(client, job));
    bring_in(client, job->site, ub, relay, runs, runs);
}

bool client_fetch(Client *client, cv_site site, const Output *to, const Output *from,
                  ResultTile tile) {
    Runs ub = output_runs(to, tile);
    if (!on_blocks(ub)) return false;
    bring_in(client, site, to->at, from->at, ub, output_runs(from, tile));
    return true;
}

/* ---- Copies into TSCM ---- */

/* The bytes of UB that the copy reads. */
static Runs source_runs(const TscmCopy *copy) {
    if (copy->opcode == CV_OP_COPY) {
        const cv_copy_fields *f = &copy->copy;
        return (Runs){0, f->bursts, f->burst_blocks * BLOCK_BYTES,
                      (f->burst_blocks + f->src_gap_blocks) * BLOCK_BYTES};
    }
    const cv_nd2nz_fields *f = &copy->nd2nz;
    int64_t size = dtype_bytes(f->src.dtype);
    Runs rows = {0, f->rows, f->cols * size, f->src_pitch_elements * size};
    return rows.pitch_bytes % BLOCK_BYTES || rows.pitch_bytes < rows.bytes
               ? (Runs){0, 1, runs_extent_bytes(rows), 0}
               : rows;
}

void client_copy(Client *client, cv_site site, TscmCopy copy) {
    cv_ref *src = copy.opcode == CV_OP_COPY ? &copy.copy.src : &copy.nd2nz.src;
    bool relayed = memory_of_ref(client->core, *src) == CV_UB;
    if (relayed) {
        Runs runs = source_runs(&copy);
        int64_t bytes = round_up(runs_extent_bytes(runs), BLOCK_BYTES);
        need_in_ub(client, site, "the source of the copy", bytes);
        if (client->copied_bytes + bytes > PART_BYTES) finish(client, site, client->last_copy);
        if (client->finished >= client->last_copy) client->copied_bytes = 0;
        cv_ref relay = relay_at(client, COPIES_START_BYTES + client->copied_bytes, src->dtype);
        client->copied_bytes += bytes;
        send_out(client, site, relay, *src, runs);
        *src = relay;
    }
    Ticket ticket = client_send(client, &(Job){.kind = JOB_COPY, .site = site, .copy = copy});
    if (relayed) client->last_copy = ticket.finished;
}
