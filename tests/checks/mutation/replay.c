/* Runs streams of recorded steps through the machine and its checks. Work keeps its pipe and its
 * footprints, and computes nothing.
 *
 * The input begins "cores blocks chip auto-sync bytes touches". All memories lie in one workspace
 * of that many bytes. Each touch is "kind shared place memory buffer second_ub slot slots tile
 * address start run", a rank, and that many counts and pitches; `place` is where its memory begins
 * in the workspace. Streams follow: a count, and the steps. The arguments of work are its pipe,
 * ends_in_order, its first touch and how many it has. Each stream is answered by the launch's JSON
 * and a NUL.
 */
#include "../steps.h"

#include "api/launch.h"
#include "isa/follow.h"

enum { WORKSPACE = 1 }; /* the number of the one tensor */

typedef struct {
    Access access;
    Operand operand;
    Buffer buffer;
    bool shared; /* with other blocks */
    int64_t place;
} Touch;

typedef struct {
    Touch *touches;
    int64_t count;
    TextStep *steps;
} Script;

static Script script;

/* Gives the core the touch's buffer, under the number that it had. */
static void add_buffer(CoreState *state, const Touch *touch) {
    while (core_buffer_count(state) < touch->operand.buffer) {
        Buffer *added = VEC_PUSH(&state->buffers);
        if (!added) abort();
        *added = (Buffer){0};
    }
    Buffer *buffer = &state->buffers.items[touch->operand.buffer - WORKSPACE - 1];
    if (!buffer->host && !buffer->second_host) *buffer = touch->buffer;
    *(touch->operand.second_ub ? &buffer->second_host : &buffer->host) =
        core_buffer(state, WORKSPACE)->host + touch->place + buffer->address;
}

static const TextStep *step_of(const Work *work) { return work->fields.call.args; }

static bool decode(Decoder *decoder) {
    const int64_t *args = step_of(decoder->work)->args;
    decoder->work->reuse = REUSE_NEVER;
    decoder->work->pipe = (cv_pipe)args[0];
    decoder->work->ends_in_order = args[1];
    for (Touch *touch = script.touches + args[2]; touch < script.touches + args[2] + args[3];
         touch++)
        if (!touch->shared) add_buffer(decoder->state, touch);
    return true;
}

static void footprint(const Work *work, AccessList *list) {
    const int64_t *args = step_of(work)->args;
    if (args[3] > (int64_t)COUNT_OF(list->items)) abort();
    for (int64_t i = 0; i < args[3]; i++)
        list->items[list->count++] = script.touches[args[2] + i].access;
}

static void effect(const Work *work, Executor *executor) { (void)work, (void)executor; }

static const Field no_fields[] = {{0}};
static const Family recorded = {
    "work", sizeof(cv_call_fields), no_fields,    NO_TRAITS, decode, footprint,
    effect, follow_everything,      cost_by_bytes};

static const Purpose receiving = {.name = "a letter", .hint = ""};

static void run_step(Core *core, const TextStep *step) {
    const int64_t *a = step->args;
    cv_site site = {"kernel", (int)step->line};
    FlagId flag = {(cv_pipe)a[0], (cv_pipe)a[1], a[2] % FLAG_IDS};
    LockUse use = {site, (cv_pipe)a[0], (cv_lock_mode)a[2]};
    switch (step->kind) {
    case SET: (a[2] < FLAG_IDS ? core_set_flag : core_set_library_flag)(core, site, flag); break;
    case WAIT: (a[2] < FLAG_IDS ? core_wait_flag : core_wait_library_flag)(core, site, flag); break;
    case BARRIER: core_barrier(core, site, (cv_pipe)a[0]); break;
    case CROSS_SET: core_cross_set(core, site, (cv_cross_mode)a[0], (cv_pipe)a[1], a[2]); break;
    case CROSS_WAIT:
        core_cross_wait_on(core, site, (cv_cross_mode)a[0], (cv_pipe)a[1], a[2], NULL);
        break;
    case LOCK: core_lock_buffer(core, use, a[1]); break;
    case UNLOCK: core_unlock_buffer(core, use, a[1]); break;
    case POST: core_post(core, site, (int)a[1], (cv_pipe)a[0], NULL, 0); break;
    case RECEIVE: core_receive(core, site, 1U << a[1], NULL, &receiving); break;
    default: core_draft(core, site)->call.args = step; core_issue(core, &recorded);
    }
}

static void entry(Core *core, const void *context) {
    (void)context;
    const CoreIdentity *identity = core_identity(core);
    int64_t number = identity->side == SIDE_CUBE ? 0 : 1 + identity->sub_block;
    for (const TextStep *step = script.steps; step < script.steps + script.count; step++)
        if (step->block == identity->block && step->core == number) run_step(core, step);
}

static void read_touch(Touch *touch) {
    touch->access.kind = (AccessKind)next_number();
    touch->shared = next_number();
    touch->place = next_number();
    touch->operand.memory = touch->buffer.memory = (cv_memory)next_number();
    int32_t number = (int32_t)next_number();
    touch->operand.buffer = WORKSPACE + (touch->shared ? 0 : number);
    touch->operand.second_ub = next_number();
    touch->buffer.slot = (int)next_number();
    touch->buffer.slots = (int)next_number();
    touch->operand.tile = next_number();
    touch->buffer.address = next_number();
    touch->operand.room_bytes = INT64_MAX;
    touch->access.operand = &touch->operand;
    int64_t start = next_number() + (touch->shared ? touch->place : 0);
    footprint_init(&touch->access.bytes, start, next_number());
    for (int64_t rank = next_number(); rank; rank--) {
        int64_t count = next_number();
        footprint_repeat(&touch->access.bytes, count, next_number());
    }
}

int main(void) {
    char word[WORD_BYTES];
    cv_cores cores = (cv_cores)next_number();
    int64_t blocks = next_number();
    cv_launch *launch = cv_launch_new("replay");
    cv_launch_set(launch, "check", "race,deadlock,flag-misuse");
    cv_launch_set(launch, "threads", "1");
    cv_launch_set(launch, "chip", next_word(word));
    cv_launch_set(launch, "auto-sync", next_word(word));
    cv_workspace(launch, "memory", CV_INT8, 1, next_number());
    int64_t touch_count = next_number();
    script.touches = calloc((size_t)touch_count, sizeof(Touch));
    if (!script.touches) abort();
    for (int64_t i = 0; i < touch_count; i++) read_touch(&script.touches[i]);

    while ((script.count = next_number())) {
        script.steps = calloc((size_t)script.count, sizeof(TextStep));
        if (!script.steps) abort();
        for (int64_t i = 0; i < script.count; i++) script.steps[i] = next_step();
        launch_run(launch, entry, NULL, cores, blocks);
        printf("%s%c", cv_launch_json(launch), '\0');
        free(script.steps);
    }
    free(script.touches);
    cv_launch_free(launch);
    return 0;
}
