/* The parts of the tiled matmul, from the bottom up:
 *
 *   matmul_tiling.c  chooses and checks tilings
 *   matmul_tiles.c   the order of a product's tiles, and where each is stored
 *   matmul_feed.c    on the cube: brings operands through L1 into L0A and L0B
 *   matmul_cube.c    on the cube: computes tiles in L0C and stores them
 *   matmul_server.c  on the cube: carries out the requests of the vector cores
 *   matmul_client.c  on a vector core: requests, replies, and data on its way through GM
 *   tscm_shared.c    on the cube: finds races between those requests
 *   matmul_settings.c  checks an object's settings, and makes a product of them
 *   matmul.c         turns the calls on an object into jobs for its own core or its cube
 */
#ifndef RUNTIME_MATMUL_H
#define RUNTIME_MATMUL_H

#include "machine/machine.h"
#include "runtime/matmul_tiling.h"

typedef struct Runtime Runtime;

/* ---- matmul_tiles.c ---- */

typedef struct Matrix {
    cv_ref at;
    int64_t pitch; /* ND: the elements from row to row; NZ: the rows of the whole matrix */
    bool nz;
    bool k_down; /* it is stored with a row for each k */
} Matrix;

/* One core's share of a matmul. */
typedef struct Product {
    uint64_t serial; /* another one means that the operands may have changed */
    cv_matmul_tiling tiling;
    int64_t m, n, k;
    Matrix operands[2]; /* a, b */
    cv_ref bias, quant_words;
    uint64_t quant_word;
    cv_hf32 hf32;
    bool quantise, relu;
} Product;

typedef struct ResultTile {
    int64_t row, column, m, n;
} ResultTile;

typedef struct Output {
    cv_ref at;
    cv_matmul_layout layout;
    bool channel_split;
    bool sequential;       /* dense tiles, one after another */
    int64_t rows, columns; /* otherwise, of the matrix that they are placed in */
    cv_atomic atomic;
} Output;

/* The bytes of a tile in its output: the rows of ND, or the groups of columns of NZ. */
typedef struct Runs {
    int64_t start_bytes, count, bytes, pitch_bytes;
} Runs;

int64_t product_tiles(const Product *product);
ResultTile product_tile(const Product *product, int64_t index);
/* The columns of a group of NZ output. */
int64_t output_group_columns(const Output *output);
Runs output_runs(const Output *output, ResultTile tile);

static inline int64_t runs_extent_bytes(Runs runs) {
    return (runs.count - 1) * runs.pitch_bytes + runs.bytes;
}

/* ---- matmul_feed.c, matmul_cube.c ---- */

/* The flag that keeps a slot's next writer behind its readers. It is set as late as possible, so a
 * slot that is read many times in a row costs one set. */
typedef struct Gate {
    FlagId flag;
    bool read, set;
} Gate;

/* One or two places that are filled in turn, and what each holds. */
typedef struct Slots {
    int count, current;
    int64_t start_bytes, bytes;
    int64_t holds[2]; /* -1 for nothing */
    Gate gates[2];
} Slots;

/* The way of a or b. A chunk is what one load brings into L1. */
typedef struct Feed {
    int64_t base, size; /* along m or n */
    int64_t chunk_size, chunk_k;
    Slots l1, l0;
} Feed;

/* Who has a tile in a half of L0C. */
typedef struct Holder {
    uint64_t tile; /* its name; 0 for none */
    int client;
    bool unread;
    cv_site site;
} Holder;

/* What all the matmuls of a cube core share. */
typedef struct Cube {
    Core *core;
    cv_site site; /* of the call that it is working for */
    cv_ref memories[MEMORY_COUNT];
    int client;      /* the core that the job is from */
    uint64_t serial; /* of the product that the feeds are laid out for; 0 for none */
    int32_t buffers; /* how many the core had then */
    int64_t base_k;
    Feed feeds[2];
    Slots columns_l1, bias_table;
    bool loaded_l1, loaded_l0; /* and the next pipe has not been told to wait */
    Holder holders[2];
    Gate l0c_gates[2];
    int last_half;
} Cube;

void gate_close(Cube *cube, Gate *gate);
void gate_pass(Cube *cube, Gate *gate);

/* `alone` says that the next job may well be for another product. */
void feeds_prepare(Cube *cube, const Product *product, bool alone);
/* Gives a base tile of a (0) or b (1) in L0, for the next Mmad. */
cv_ref feed_operand(Cube *cube, const Product *product, int which, int64_t start, int64_t k_start);
cv_ref feed_bias(Cube *cube, const Product *product, ResultTile tile);
cv_ref feed_quant_words(Cube *cube, const Product *product, ResultTile tile);
/* Clears every flag of the feeds, and forgets what they hold. */
void feeds_drain(Cube *cube);

typedef enum JobKind {
    JOB_COMPUTE, /* tile `index`, which then has the name `tile` */
    JOB_STORE,   /* that tile, computing it first if `tile` is 0 */
    JOB_ALL,     /* a product's only tile then has the name `tile`, if that is not 0 */
    JOB_END,     /* gives up `tile` */
    /* Only from a vector core: */
    JOB_COPY,
    JOB_NOTHING,
    JOB_QUIT
} JobKind;

typedef enum Replies { REPLY_NEVER, REPLY_AT_END, REPLY_EACH_TILE } Replies;

/* A copy into a TSCM buffer. */
typedef struct TscmCopy {
    cv_opcode opcode;
    bool shared; /* the other vector core has the same bytes */
    union {
        cv_copy_fields copy;
        cv_nd2nz_fields nd2nz;
    };
} TscmCopy;

typedef struct Job {
    JobKind kind;
    Replies replies;
    cv_site site;
    bool accumulate, paired;
    int64_t index;
    uint64_t tile, earlier_tile; /* the object's tile before this job */
    Product product;
    Output output;
    TscmCopy copy;
} Job;

static inline bool job_computes(const Job *job) {
    return job->kind == JOB_COMPUTE || job->kind == JOB_ALL ||
           (job->kind == JOB_STORE && !job->tile);
}

/* Whether L0C has no room for the job until another client has fetched its tile. */
bool cube_is_taken(const Cube *cube, int client, const Job *job);
void cube_run(Runtime *runtime, int client, const Job *job);
/* Gives up a client's tiles. */
void cube_dismiss(Cube *cube, int client);
/* Clears every flag. */
void cube_drain(Cube *cube);

#define MATMUL_ISSUE(core, site, name, ...)                                                        \
    (core_draft(core, site)->name = (cv_##name##_fields){__VA_ARGS__},                             \
     core_issue(core, &family_##name))

static inline cv_memory memory_of_ref(Core *core, cv_ref ref) {
    return core_buffer(core_state(core), ref.buffer)->memory;
}

/* ---- tscm_shared.c, matmul_server.c ---- */

typedef struct SharedUse {
    int client;      /* 0 for none */
    uint32_t number; /* of its letter */
    bool writes;
    cv_site site;
    Footprint bytes; /* of L1 */
} SharedUse;

/* The latest ones. */
typedef struct SharedUses {
    size_t count;
    SharedUse items[64];
} SharedUses;

/* What the copy's buffer holds before it. */
const uint8_t *shared_save(Core *core, const Job *job);
void shared_note_copy(SharedUses *uses, Core *core, const Postmark *mark, const Job *job,
                      const uint8_t *before);
void shared_note_product(SharedUses *uses, Core *core, const Postmark *mark, const Job *job);

void matmul_serve(Runtime *runtime, cv_site site);

/* ---- matmul_client.c ---- */

/* A vector core's link to its cube. Its requests are numbered from 1. */
typedef struct Client {
    Core *core; /* NULL until it has registered */
    cv_site site;
    int64_t objects;
    uint64_t sent, finished; /* requests; the second counts those known to have ended */
    uint64_t replies_due, replies_taken;
    cv_ref relay;
    int64_t copied_bytes, kept_bytes; /* how much of two parts of the relay area is in use */
    uint64_t last_copy;
} Client;

/* A reply, and the requests that have ended by then. */
typedef struct Ticket {
    uint64_t reply, finished;
} Ticket;

/* An operand's part of the relay area. */
typedef struct Kept {
    int64_t start_bytes, room_bytes;
    int64_t bytes; /* that are up to date */
    uint64_t last_use;
} Kept;

void client_open(Client *client, Core *core, cv_site site, int64_t objects);
void client_close(Client *client);
/* Gives the ticket of its last reply. */
Ticket client_send(Client *client, const Job *job);
void client_await(Client *client, cv_site site, Ticket ticket);
/* Copies an operand from UB to where the cube can read it, unless it is there. */
cv_ref client_keep(Client *client, cv_site site, Kept *kept, cv_ref from, int64_t bytes);
/* Has the cube run a job whose output is in UB. `tile` is all that the job stores. */
void client_store_in_ub(Client *client, Job *job, ResultTile tile);
/* Brings a tile from GM into UB; false if the rows in UB do not start on blocks. */
bool client_fetch(Client *client, cv_site site, const Output *to, const Output *from,
                  ResultTile tile);
void client_copy(Client *client, cv_site site, TscmCopy copy);

/* ---- matmul_settings.c, matmul.c ---- */

/* One core's. All zeros is a new one. */
typedef struct Matmuls {
    uint64_t names; /* given to products and tiles so far */
    Cube cube;
    Client client;
} Matmuls;

bool matmul_register(Runtime *runtime, cv_site site, int64_t objects);
void matmul_set_tiling(cv_matmul *mm, const cv_matmul_tiling *tiling);
void matmul_set_share(cv_matmul *mm, const int32_t sizes[3]);
void matmul_set_whole(cv_matmul *mm, const int32_t sizes[5]);
void matmul_set(cv_matmul *mm, cv_matmul_operand operand, cv_ref ref, bool transposed);
bool matmul_iterate(Runtime *runtime, cv_site site, const cv_matmul_call *call);
cv_ref matmul_get(Runtime *runtime, cv_site site, const cv_matmul_call *given);
void matmul_all(Runtime *runtime, cv_site site, const cv_matmul_call *given);
void matmul_wait(Runtime *runtime, cv_site site, cv_matmul *mm);
void matmul_end(Runtime *runtime, cv_site site, cv_matmul *mm);
/* For when the kernel returns. */
void matmuls_close(Runtime *runtime);

#endif
