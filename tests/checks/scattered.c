/* scattered FIRST COUNT [OPTION VALUE]...
 *
 * Runs random programs of long loops of scattered copies and scalar accesses, and prints their
 * findings and a hash of their values. It fails if their races are not those of a model that looks
 * at each byte.
 *
 * The programs are simple enough to need no clocks. A core's work is cut into spells by barriers on
 * all pipes, and within a spell only S is in order. The spells form rounds, each of which ends with
 * an all-core signal that the cores wait for at once, or a round late. An access is drawn again if
 * it would race, but for the few that a program is allowed.
 */
#include <cubevec/device.h>
#include <cubevec/kernel.h>
#include <cubevec/simt.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CORES = 4, MOST_LINES = 6, MOST_STEPS = 60000, GM_BYTES = 1 << 18, UB_BYTES = 1 << 16 };
enum { BLOCK = 32, TRIES = 3 };

typedef enum { LOAD, STORE, ADD, READ_GM, WRITE_GM, READ_UB, WRITE_UB, ACCESS_KINDS } Kind;
enum { BARRIER = ACCESS_KINDS, SIGNAL, WAIT, CLEAN };
typedef enum { RANDOM, RISING, FALLING, SHORT_RUNS, FEW_PLACES, PATTERNS } Pattern;

typedef struct {
    Kind kind;
    Pattern pattern;
    cv_dtype dtype;
    int element_bytes, most_blocks, bursts, alignment_bytes;
    bool has_own_part, stores_one_value, is_by_pointer, is_uncached;
    int next;
} Line;

typedef struct {
    int core, kind, line, round, spell;
    int gm, ub, blocks;
} Step;

typedef struct {
    bool is_mixed, is_fresh;
    int cores, lag, races_left, gm_bytes, line_count, step_count;
    Line lines[MOST_LINES];
    Step steps[MOST_STEPS];
    cv_ref gm;
} Program;

static Program program;
static uint64_t state, loaded[MOST_CORES];
static int runs[MOST_CORES]; /* more than one if the launch is replayed, with other junk */
static _Alignas(BLOCK) uint8_t values[GM_BYTES];

static int below(int bound) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (int)((state >> 33) % (uint64_t)bound);
}

#define ONE_OF(...) ((int[]){__VA_ARGS__})[below(sizeof((int[]){__VA_ARGS__}) / sizeof(int))]

/* ---- The model ---- */

/* For each byte, the latest step of each core and kind that reached it, from 1. */
static uint16_t in_gm[GM_BYTES][MOST_CORES][READ_UB], in_ub[MOST_CORES][UB_BYTES][ACCESS_KINDS];
static bool races[MOST_LINES][MOST_LINES];

static bool is_copy(int kind) { return kind <= ADD; }
static bool writes_gm(int kind) { return kind == STORE || kind == ADD || kind == WRITE_GM; }
static bool writes_ub(int kind) { return kind == LOAD || kind == WRITE_UB; }

static bool is_unordered(const Step *a, const Step *b) {
    if (a->core != b->core) return abs(a->round - b->round) <= program.lag;
    return a->spell == b->spell && (is_copy(a->kind) || is_copy(b->kind));
}

static bool clash(const Step *a, const Step *b, bool is_gm) {
    bool conflict =
        is_gm ? (writes_gm(a->kind) || writes_gm(b->kind)) && (a->kind != ADD || b->kind != ADD)
              : a->core == b->core && (writes_ub(a->kind) || writes_ub(b->kind));
    return conflict && is_unordered(a, b);
}

/* Bursts lie a block apart in GM. */
static int span_bytes(const Step *step, bool is_gm) {
    const Line *line = &program.lines[step->line];
    if (is_copy(step->kind)) return (line->bursts * (step->blocks + is_gm) - is_gm) * BLOCK;
    return is_gm == (step->kind < READ_UB) ? line->element_bytes : 0;
}

static bool reaches(const Step *step, bool is_gm, int byte) {
    int at = byte - (is_gm ? step->gm : step->ub);
    return at >= 0 && at < span_bytes(step, is_gm) &&
           (!is_gm || !is_copy(step->kind) || at / BLOCK % (step->blocks + 1) < step->blocks);
}

#define FOR_BYTES(step)                                                                            \
    for (int is_gm = 0; is_gm < 2; is_gm++)                                                        \
        for (int byte = is_gm ? (step)->gm : (step)->ub, end = byte + span_bytes(step, is_gm);     \
             byte < end; byte++)

/* With any earlier step, or only with one of its own round. */
static bool would_race(const Step *step, bool in_own_round) {
    FOR_BYTES(step) {
        const uint16_t *latest = is_gm ? (uint16_t *)&in_gm[byte] : in_ub[step->core][byte];
        int count = !reaches(step, is_gm, byte) ? 0
                    : is_gm                     ? program.cores * READ_UB
                                                : ACCESS_KINDS;
        for (int i = 0; i < count; i++)
            if (latest[i] && clash(&program.steps[latest[i] - 1], step, is_gm) &&
                (!in_own_round || program.steps[latest[i] - 1].round == step->round))
                return true;
    }
    return false;
}

static void note_races(const Step *step) {
    for (const Step *other = program.steps; other < program.steps + program.step_count; other++) {
        if (other->kind >= ACCESS_KINDS ||
            (abs(other->gm - step->gm) > 16 * BLOCK && abs(other->ub - step->ub) > 16 * BLOCK))
            continue;
        FOR_BYTES(step) {
            if (reaches(step, is_gm, byte) && reaches(other, is_gm, byte) &&
                clash(other, step, is_gm))
                races[step->line][other->line] = races[other->line][step->line] = true;
        }
    }
}

static void add_step(Step step) {
    if (program.step_count == MOST_STEPS) abort();
    program.steps[program.step_count++] = step;
    if (step.kind >= ACCESS_KINDS) return;
    FOR_BYTES(&step) {
        if (reaches(&step, is_gm, byte))
            *(is_gm ? &in_gm[byte][step.core][step.kind] : &in_ub[step.core][byte][step.kind]) =
                (uint16_t)program.step_count;
    }
}

/* ---- Programs ---- */

static Line draw_line(void) {
    static const cv_dtype dtypes[] = {CV_INT8, CV_INT16, CV_INT32, CV_INT64};
    int size = below(4);
    Line line = {.kind = below(ACCESS_KINDS), .dtype = dtypes[size], .element_bytes = 1 << size};
    line.pattern = below(2) ? RANDOM : below(PATTERNS);
    line.most_blocks = ONE_OF(1, 1, 2, 4);
    line.bursts = ONE_OF(1, 1, 1, 2);
    line.alignment_bytes = is_copy(line.kind) ? ONE_OF(1, 4, BLOCK) : line.element_bytes;
    line.has_own_part = !below(3);
    line.stores_one_value = below(2);
    line.is_by_pointer = !below(3);
    line.is_uncached = !below(6);
    return line;
}

static int draw_place(Line *line, int bytes, int unit_bytes) {
    int places = (bytes - 16 * BLOCK) / unit_bytes;
    int pitch =
        is_copy(line->kind) ? line->bursts * (line->most_blocks + 1) * BLOCK / unit_bytes : 1;
    if (line->pattern == RANDOM || (line->pattern == SHORT_RUNS && !below(5)))
        line->next = below(places);
    if (line->pattern == FEW_PLACES) line->next = below(40) * 1009;
    line->next += line->pattern == FALLING ? places - pitch % places : pitch;
    return (line->next %= places) * unit_bytes;
}

static void draw_access(Step step, bool may_race) {
    Line *line = &program.lines[step.line];
    int part_bytes = program.gm_bytes / (line->has_own_part ? MOST_CORES : 1);
    step.kind = (int)line->kind;
    for (int try = 0; try < TRIES; try++) {
        step.blocks = line->pattern == RANDOM ? 1 + below(line->most_blocks) : line->most_blocks;
        if (line->kind >= READ_UB) {
            step.ub = draw_place(line, UB_BYTES / 2, line->element_bytes);
        } else {
            step.gm = draw_place(line, part_bytes, line->alignment_bytes) +
                      line->has_own_part * step.core * part_bytes;
            step.ub = below(UB_BYTES / BLOCK - 16) * BLOCK;
        }
        bool is_race = would_race(&step, false);
        if (is_race && !(may_race && program.races_left)) continue;
        /* Races between rounds would otherwise hide behind the many within one. */
        if (is_race && program.lag && would_race(&step, true)) continue;
        if (is_race) note_races(&step), program.races_left--;
        return add_step(step);
    }
}

static void draw_round(Step at, int accesses, int spell_accesses, bool may_race) {
    for (int done = 0; done < accesses;) {
        int first = below(program.line_count), lines = 1 + below(program.line_count);
        for (int i = 0, count = 1 + below(accesses); i < count && done < accesses; i++, done++) {
            at.line = (first + i % lines) % program.line_count;
            draw_access(at, may_race && !below(1 + accesses / (8 * program.races_left + 1)));
            if (below(spell_accesses)) continue;
            add_step((Step){at.core, below(2) ? BARRIER : CLEAN, .line = 0});
            at.spell += program.steps[program.step_count - 1].kind == BARRIER;
        }
    }
}

static void draw_program(int number) {
    state = (uint64_t)number * 0x9E3779B97F4A7C15;
    memset(&program, 0, offsetof(Program, steps));
    program.is_mixed = !below(4);
    program.is_fresh = !below(4);
    program.cores = program.is_mixed ? ONE_OF(2, 4) : 1 + below(MOST_CORES);
    program.lag = !below(3);
    program.races_left = ONE_OF(0, 1, 1, 1, 3, 100);
    program.gm_bytes = GM_BYTES >> ONE_OF(0, 3, 5);
    program.line_count = 1 + below(MOST_LINES);
    memset(in_gm, 0, (size_t)program.gm_bytes * sizeof *in_gm);
    memset(in_ub, 0, (size_t)program.cores * sizeof *in_ub);
    memset(races, 0, sizeof races);
    for (int i = 0; i < program.line_count; i++) program.lines[i] = draw_line();
    int rounds = program.lag ? ONE_OF(3, 5, 40) : ONE_OF(1, 1, 2, 5, 40),
        spell_accesses = ONE_OF(4, 60, 100000);
    int accesses = ONE_OF(1000, 4000, 4000, 36000) / rounds / program.cores;
    int first_racing_round = below(rounds);
    for (int round = 0; round < rounds + program.lag; round++) {
        for (int core = 0; core < program.cores; core++) {
            if (round < rounds) {
                draw_round((Step){core, .round = round, .spell = round << 16}, accesses,
                           spell_accesses, round >= first_racing_round);
                add_step((Step){core, SIGNAL, .line = 0});
            }
            if (round >= program.lag) add_step((Step){core, WAIT, .line = 0});
        }
    }
}

/* ---- Running ---- */

static uint64_t access_by_pointer(const Step *step, cv_ref element, bool writes, uint64_t value) {
    static const cv_site sites[MOST_LINES] = {{"program", 1}, {"program", 2}, {"program", 3},
                                              {"program", 4}, {"program", 5}, {"program", 6}};
    size_t bytes = (size_t)program.lines[step->line].element_bytes;
    void *address = cv_address(element);
    (writes ? cv_will_write : cv_will_read)(address, bytes, &sites[step->line]);
    memcpy(writes ? address : &value, writes ? &value : address, bytes);
    return value;
}

static void run_access(const Step *step, cv_ref ub) {
    const Line *line = &program.lines[step->line];
    cv_site site = {"program", 1 + step->line};
    cv_ref far = cv_at(program.gm, step->gm), near = cv_at(ub, step->ub);
    cv_ref element = cv_as(step->kind < READ_UB ? far : near, line->dtype);
    if (is_copy(step->kind)) {
        bool loads = step->kind == LOAD;
        cv_copy_fields copy = {
            loads ? near : far, loads ? far : near,       line->bursts,
            step->blocks,       .dst_gap_blocks = !loads, .src_gap_blocks = loads};
        cv_set_atomic(step->kind == ADD ? CV_ATOMIC_ADD : CV_ATOMIC_OFF);
        cv_issue(site, CV_OP_COPY, &copy, sizeof copy);
        cv_set_atomic(CV_ATOMIC_OFF);
        return;
    }
    bool writes = step->kind == WRITE_GM || step->kind == WRITE_UB;
    int64_t value = !writes ? 0 : line->stores_one_value ? -1 : step - program.steps;
    if (line->is_uncached) element = cv_uncached(element);
    if (line->is_by_pointer)
        value = (int64_t)access_by_pointer(step, element, writes, (uint64_t)value);
    else if (writes)
        cv_write_int_at(site, element, value);
    else
        value = cv_read_int_at(site, element);
    if (runs[step->core] == 1) loaded[step->core] = loaded[step->core] * 31 + (uint64_t)value;
}

static void kernel(const void *args) {
    (void)args;
    if (cv_is_cube()) return;
    cv_ref ub = cv_alloc("ub", CV_UB, CV_INT8, UB_BYTES);
    if (!program.is_fresh) cv_dup(cv_as(ub, CV_INT32), -1, cv_count(UB_BYTES / 8));
    cv_barrier(CV_PIPE_ALL);
    int64_t core = cv_block() * cv_sub_blocks() + cv_sub_block();
    runs[core]++;
    for (const Step *step = program.steps; step < program.steps + program.step_count; step++) {
        if (step->core != core) continue;
        if (step->kind < ACCESS_KINDS) run_access(step, ub);
        if (step->kind == BARRIER || step->kind == SIGNAL) cv_barrier(CV_PIPE_ALL);
        if (step->kind == CLEAN) cv_clean_cache();
        if (step->kind == SIGNAL) cv_cross_set(CV_CROSS_ALL, CV_PIPE_MTE3, 0);
        if (step->kind == WAIT) cv_cross_wait(0);
    }
}

static uint64_t hash_values(void) {
    uint64_t hash = 0;
    for (int core = 0; core < program.cores; core++) hash = hash * 31 + loaded[core];
    for (int i = 0; i < program.gm_bytes && !program.is_fresh; i++) hash = hash * 31 + values[i];
    return hash;
}

/* Gives how many races it has printed, or -1 if the model lacks one. */
static int print_findings(const cv_launch *launch) {
    int count = 0;
    const cv_finding *finding;
    const cv_finding_site *site;
    for (size_t i = 0; (finding = cv_launch_finding(launch, i)); i++) {
        printf("  %s[%s] x%lld: %s; %s", finding->severity, finding->code,
               (long long)finding->count, finding->message, finding->hint);
        for (size_t s = 0; (site = cv_finding_site_at(finding, s)); s++)
            printf(" | %d %s %s", site->line, site->core, site->detail);
        printf("\n");
        if (strcmp(finding->code, "race") != 0 || count < 0) continue;
        int a = cv_finding_site_at(finding, 0)->line - 1,
            b = cv_finding_site_at(finding, 1)->line - 1;
        count = a < MOST_LINES && b < MOST_LINES && races[a][b] ? count + 1 : -1;
    }
    return count;
}

/* With the vendor's flags, fewer accesses race than in the model. */
static bool agrees(int number, int option_count, char **options) {
    draw_program(number);
    bool has_race = memchr(races, true, sizeof races), has_flags = number % 3 == 2;
    cv_launch *launch = cv_launch_new("scattered");
    cv_launch_set(launch, "auto-sync", has_flags ? "on" : "off");
    for (int i = 0; i + 1 < option_count; i += 2)
        if (cv_launch_set(launch, options[i], options[i + 1])) abort();
    /* Blocks that race would race on the host too. And which garbage is blamed, where two blocks
     * add some to one place, depends on which comes first. */
    bool adds = false;
    for (int i = 0; i < program.line_count; i++) adds |= program.lines[i].kind == ADD;
    if (has_race || adds) cv_launch_set(launch, "threads", "1");
    memset(values, -1, sizeof values);
    memset(loaded, 0, sizeof loaded);
    memset(runs, 0, sizeof runs);
    program.gm = program.is_fresh ? cv_workspace(launch, "gm", CV_INT8, 1, program.gm_bytes)
                                  : cv_output(launch, "gm", values, CV_INT8, 1, program.gm_bytes);
    cv_launch_run(launch, kernel, NULL, program.is_mixed ? CV_MIX : CV_VECTOR,
                  program.cores >> program.is_mixed);
    printf("%d %s %016llx\n", number, has_race ? "races" : "clean",
           (unsigned long long)hash_values());
    int reported = print_findings(launch);
    cv_launch_free(launch);
    return reported > 0 || (!reported && (!has_race || has_flags));
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    int first = (int)strtol(argv[1], NULL, 10), count = (int)strtol(argv[2], NULL, 10), wrong = 0;
    for (int number = first; number < first + count; number++)
        if (!agrees(number, argc - 3, argv + 3))
            wrong++, (void)fprintf(stderr, "program %d has other races than the model\n", number);
    return wrong > 0;
}
