/* Runs calls of registers.h in a vector function, for as long as standard input lasts.
 *
 *   request                          reply
 *   option NAME VALUE                touched WRITE START BYTES, for each run that the checks see
 *   ub BYTES, the bytes              ub BYTES, the bytes
 *   input BYTES, the bytes           output BYTES, the bytes
 *   step NAME NUMBER...              report BYTES, the JSON
 *   run TRIALS inside|outside        status NUMBER
 *
 * The steps run once for each trial. A register is its number, or -1 for NULL. A reference is a
 * place, a type and an offset in bytes. `set` fills a register from the input, and `get` adds it to
 * the output, as does a call its result. A step's line is its number, or what `line` last gave.
 */
#include "machine/observer.h"

#include <cubevec/kernel.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_STEPS = 4096, MOST_NUMBERS = 10, REGISTERS = 64, OUTPUT_BYTES = 1 << 22 };
enum { NOWHERE, IN_UB, IN_GM, PLACES };

typedef struct {
    char name[24];
    int64_t n[MOST_NUMBERS];
} ScriptStep;

typedef struct {
    uint8_t *bytes;
    size_t size, used;
} Bytes;

static ScriptStep steps[MOST_STEPS];
static int step_count, shared_line;
static int64_t trials;
static bool inside;
static Bytes ub, input, output;
static cv_ref places[PLACES];
static cv_reg registers[REGISTERS];
static cv_mask masks[REGISTERS];
static cv_staged stages[REGISTERS];

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "driver: %s\n", what);
    exit(2);
}

static uint8_t *next_bytes(Bytes *from, size_t count) {
    require(count <= from->size - from->used, "out of bytes");
    from->used += count;
    return from->bytes + from->used - count;
}

static void give(int64_t value) { memcpy(next_bytes(&output, sizeof value), &value, sizeof value); }

static double real(int64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#define R(i) (n[i] < 0 ? NULL : &registers[n[i]])
#define M(i) (n[i] < 0 ? NULL : &masks[n[i]])
#define STAGED(i) (n[i] < 0 ? NULL : &stages[n[i]])
#define REF(i) (n[i] ? cv_as(cv_at(places[n[i]], n[(i) + 2]), n[(i) + 1]) : places[NOWHERE])
#define STEP(step, ...)                                                                            \
    if (!strcmp(name, #step)) return (void)(__VA_ARGS__)
#define CALL(step, ...) STEP(step, cv_##step##_at(site, __VA_ARGS__))

static void run_transfer(const char *name, const int64_t *n, cv_site site) {
    CALL(reg_load, R(0), REF(1), n[4]);
    CALL(reg_store, REF(0), R(3), n[4], M(5));
    CALL(reg_load_pair, R(0), R(1), REF(2));
    CALL(reg_store_pair, REF(0), R(3), R(4));
    CALL(reg_load_blocks, R(0), REF(1), n[4], M(5));
    CALL(reg_store_blocks, REF(0), R(3), n[4], M(5));
    CALL(reg_store_unaligned, REF(0), R(3), n[4], STAGED(5));
    CALL(reg_store_rest, REF(0), STAGED(3));
    CALL(reg_gather, R(0), REF(1), n[4], R(5), M(6));
    CALL(reg_scatter, REF(0), R(3), n[4], R(5), M(6));
    CALL(reg_gather_blocks, R(0), REF(1), R(4), M(5));
    CALL(mask_load, M(0), REF(1), n[4]);
    CALL(mask_store, REF(0), M(3), n[4]);
    CALL(reg_barrier, n[0], n[1]);
    require(false, name);
}

static void run_step(const char *name, const int64_t *n, cv_site site) {
    STEP(line, shared_line = (int)n[0]);
    STEP(set_reg, memcpy(registers[n[0]].bytes, next_bytes(&input, 256), 256));
    STEP(get_reg, memcpy(next_bytes(&output, 256), registers[n[0]].bytes, 256));
    STEP(set_mask, memcpy(masks[n[0]].bits, next_bytes(&input, 32), 32));
    STEP(get_mask, memcpy(next_bytes(&output, 32), masks[n[0]].bits, 32));
    STEP(reg_squeeze, give(cv_reg_squeeze_at(site, n[0], R(1), R(2), M(3))));
    STEP(reg_carry, cv_reg_carry_at(site, n[0], M(1), R(2), R(3), R(4), M(5), M(6)));
    STEP(reg_mul_whole, cv_reg_mul_whole_at(site, n[0], R(1), R(2), R(3), R(4), M(5)));
    STEP(reg_histogram, cv_reg_histogram_at(site, n[0], n[1], R(2), R(3), M(4)));
    STEP(reg_count_before, cv_reg_count_before_at(site, n[0], R(1), M(2)));
    STEP(mask_first, give(cv_mask_first_at(site, n[0], M(1), n[2])));
    CALL(reg_compute, n[0], n[1], R(2), R(3), R(4), M(5), n[6]);
    CALL(reg_scalar, n[0], n[1], R(2), R(3), real(n[4]), M(5), n[6]);
    CALL(reg_exp_sub_halves, R(0), R(1), R(2), n[3], M(4));
    CALL(reg_dup_bits, n[0], R(1), n[2]);
    CALL(reg_arange, n[0], R(1), real(n[2]), n[3]);
    CALL(reg_cast, n[0], R(1), n[2], R(3), n[4], n[5], n[6], M(7));
    CALL(reg_reduce, n[0], n[1], n[2], R(3), R(4), M(5));
    CALL(reg_compare, n[0], n[1], M(2), R(3), R(4), M(5));
    CALL(reg_compare_scalar, n[0], n[1], M(2), R(3), real(n[4]), M(5));
    CALL(reg_select, n[0], R(1), R(2), R(3), M(4));
    CALL(reg_broadcast, n[0], R(1), R(2), n[3], M(4));
    CALL(reg_interleave, n[0], n[1], R(2), R(3), R(4), R(5));
    CALL(reg_pack, n[0], n[1], R(2), R(3), n[4]);
    CALL(reg_permute, n[0], R(1), R(2), R(3));
    CALL(mask_every, n[0], M(1), n[2]);
    CALL(mask_logic, n[0], M(1), M(2), M(3), M(4));
    CALL(mask_select, M(0), M(1), M(2), M(3));
    CALL(mask_interleave, n[0], n[1], M(2), M(3), M(4), M(5));
    CALL(mask_pack, n[0], M(1), M(2), n[3]);
    run_transfer(name, n, site);
}

static void function(const void *args) {
    (void)args;
    memset(registers, 0, sizeof registers);
    memset(masks, 0, sizeof masks);
    memset(stages, 0, sizeof stages);
    shared_line = 0;
    for (int64_t trial = 0; trial < trials; trial++)
        for (int i = 0; i < step_count; i++)
            run_step(steps[i].name, steps[i].n,
                     (cv_site){"step", shared_line ? shared_line : i + 1});
}

static void print_touched(Core *core, int slot, const Event *event) {
    (void)core, (void)slot;
    if (event->work->pipe != CV_PIPE_V) return;
    for (const Access *at = event->accesses; at < event->accesses + event->count; at++)
        for (RunCursor run = runs_of(&at->bytes); runs_next(&run);)
            printf("touched %d %lld %lld\n", at->kind != ACCESS_READ, (long long)run.start,
                   (long long)at->bytes.run_bytes);
}

static void kernel(const void *args) {
    (void)args;
    /* A launch has no way to take an observer, and with one core nothing else reads the list. */
    static const Observer printer = {.starting = print_touched};
    MachineConfig *config = &current_core()->group->machine->config;
    config->observers[config->observer_count++] = &printer;
    machine_list_hooks(current_core()->group->machine);

    places[IN_UB] = cv_alloc("ub", CV_UB, CV_UINT8, (int64_t)ub.size);
    cv_copy(places[IN_UB], places[IN_GM], 1, (int64_t)ub.size / 32);
    cv_barrier(CV_PIPE_ALL);
    if (inside) cv_call(function, NULL, 0);
    if (!inside) function(NULL);
    cv_barrier(CV_PIPE_ALL);
    cv_copy(places[IN_GM], places[IN_UB], 1, (int64_t)ub.size / 32);
}

static void reply(const char *name, const void *bytes, size_t size) {
    printf("%s %zu\n", name, size);
    fwrite(bytes, 1, size, stdout);
}

static void run(cv_launch *launch) {
    input.used = output.used = 0;
    places[IN_GM] = cv_output(launch, "gm", ub.bytes, CV_UINT8, 1, (int64_t)ub.size);
    cv_status status = cv_launch_run(launch, kernel, NULL, CV_VECTOR, 1);
    const char *report = cv_launch_json(launch);
    reply("ub", ub.bytes, ub.size);
    reply("output", output.bytes, output.used);
    reply("report", report, strlen(report));
    printf("status %d\n", (int)status);
    fflush(stdout);
    step_count = 0;
}

static void read_bytes(Bytes *to, const char *size) {
    free(to->bytes);
    to->size = strtoull(size, NULL, 10);
    to->bytes = malloc(to->size + 1);
    require(to->bytes && fread(to->bytes, 1, to->size, stdin) == to->size, "too few bytes");
}

static void read_step(char *words) {
    require(step_count < MOST_STEPS, "too many steps");
    ScriptStep *step = &steps[step_count++];
    snprintf(step->name, sizeof step->name, "%s", strsep(&words, " "));
    for (int i = 0; i < MOST_NUMBERS; i++) step->n[i] = words ? strtoll(words, &words, 10) : 0;
}

int main(void) {
    static uint8_t room[OUTPUT_BYTES];
    output = (Bytes){.bytes = room, .size = sizeof room};
    cv_launch *launch = cv_launch_new("test");
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        const char *command = strsep(&rest, " ");
        require(rest, command);
        if (!strcmp(command, "step")) {
            read_step(rest);
        } else if (!strcmp(command, "option")) {
            const char *name = strsep(&rest, " ");
            cv_launch_set(launch, name, rest);
        } else if (!strcmp(command, "run")) {
            trials = strtoll(rest, &rest, 10);
            inside = !strcmp(rest, " inside");
            run(launch);
            cv_launch_free(launch);
            launch = cv_launch_new("test");
        } else {
            read_bytes(strcmp(command, "ub") ? &input : &ub, rest);
        }
    }
    cv_launch_free(launch);
    return 0;
}
