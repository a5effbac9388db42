#include "api/options.h"

#include "api/gather.h"
#include "base/files.h"

#include <limits.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024, MOST_CORES = 64 };

typedef struct {
    Options *options;
    const char *name, *value;
    Fault *fault;
} Setting;

static bool bad_value(const Setting *s, const char *expected) {
    return fault_set(s->fault, CODE_INVALID_ARGUMENT, "--%s takes %s, not '%s'", s->name, expected,
                     s->value);
}

static bool is(const Setting *s, const char *value) { return strcmp(s->value, value) == 0; }

/* 0 if the text is not a whole number from 1 to `most`. */
static int positive_number(const char *text, int most) {
    size_t digits = strspn(text, "0123456789");
    long long number = digits && digits < 12 && !text[digits] ? strtoll(text, NULL, 10) : 0;
    return number <= most ? (int)number : 0;
}

static bool set_number(const Setting *s, int *target, int most) {
    int number = positive_number(s->value, most);
    if (!number)
        return fault_set(s->fault, CODE_INVALID_ARGUMENT,
                         "--%s takes a number from 1 to %d, not '%s'", s->name, most, s->value);
    *target = number;
    return true;
}

static bool set_switch(const Setting *s, bool *target) {
    if (!is(s, "on") && !is(s, "off")) return bad_value(s, "on or off");
    *target = is(s, "on");
    return true;
}

static bool set_threads(const Setting *s) {
    return set_number(s, &s->options->threads, MOST_THREADS);
}
static bool set_cores(const Setting *s) { return set_number(s, &s->options->cores, MOST_CORES); }
static bool set_keep_going(const Setting *s) { return set_switch(s, &s->options->keep_going); }
static bool set_werror(const Setting *s) { return set_switch(s, &s->options->filter.werror); }
static bool set_print(const Setting *s) {
    return set_switch(s, &s->options->print) && set_switch(s, &s->options->shows_progress);
}

static bool set_break(const Setting *s) { return set_switch(s, &s->options->pauses); }
static bool set_show(const Setting *s) { return set_number(s, &s->options->shown, 1000); }

static bool set_limit(const Setting *s) {
    s->options->limit_seconds = positive_number(s->value, INT_MAX);
    return s->options->limit_seconds || is(s, "off") ||
           bad_value(s, "a whole number of seconds from 1, or off");
}

static bool set_colour(const Setting *s) {
    s->options->colour = is(s, "always")  ? COLOUR_ALWAYS
                         : is(s, "never") ? COLOUR_NEVER
                                          : COLOUR_AUTO;
    return s->options->colour || is(s, "auto") || bad_value(s, "auto, always or never");
}

static bool set_chip(const Setting *s) {
    const Chip *chip = chip_named(s->value);
    if (!chip)
        return fault_set(s->fault, CODE_INVALID_ARGUMENT,
                         "unknown chip '%s'; `cubevec chips` lists them", s->value);
    s->options->chip = chip;
    s->options->names_chip = true;
    return true;
}

static bool take_code(const Setting *s, const char *name, size_t length, Code *code) {
    *code = code_named(name, length);
    if (*code != CODE_COUNT) return true;
    fault_set(s->fault, CODE_INVALID_ARGUMENT, "--%s: unknown code '%.*s'; the codes are ", s->name,
              (int)length, name);
    codes_describe(&s->fault->message);
    return false;
}

static bool set_check(const Setting *s) {
    Codes codes = is(s, "all") ? ~(Codes)0 : 0;
    for (const char *at = s->value; !is(s, "all") && !is(s, "none"); at++) {
        size_t length = strcspn(at, ",");
        Code code;
        if (!take_code(s, at, length, &code)) return false;
        codes |= CODE_BIT(code);
        at += length;
        if (!*at) break;
    }
    s->options->filter.checks = codes;
    return true;
}

static bool set_ignore(const Setting *s) {
    size_t length = strcspn(s->value, ":");
    Ignore ignore = {0};
    if (!take_code(s, s->value, length, &ignore.code)) return false;
    if (s->value[length]) {
        const char *file = s->value + length + 1;
        const char *colon = strrchr(file, ':');
        ignore.line = colon ? positive_number(colon + 1, INT_MAX) : 0;
        if (!*file || colon == file || (colon && !ignore.line))
            return bad_value(s, "CODE[:FILE[:LINE]]");
        ignore.file = strndup(file, colon ? (size_t)(colon - file) : strlen(file));
        if (!ignore.file) return fault_no_memory(s->fault);
    }
    Ignore *added = VEC_PUSH(&s->options->filter.ignores);
    if (added)
        *added = ignore;
    else
        free(ignore.file);
    return added || fault_no_memory(s->fault);
}

static bool set_fill(const Setting *s) {
    if (!is(s, "junk") && !is(s, "zero") && !is(s, "nan")) return bad_value(s, "junk, zero or nan");
    s->options->fill = is(s, "junk") ? FILL_JUNK : is(s, "nan") ? 0xFF : 0;
    return true;
}

static const SyncPolicy vendor_policy = {.in_order = PIPE(V), .scalar_hazards = true};

static bool set_auto_sync(const Setting *s) {
    if (is(s, "on"))
        s->options->policy = vendor_policy;
    else if (is(s, "off"))
        s->options->policy = (SyncPolicy){0};
    else if (is(s, "easyasc"))
        s->options->policy =
            (SyncPolicy){.in_order = PIPE(V) | PIPE(M) | PIPE(MTE2), .scalar_precedes = true};
    else
        return bad_value(s, "on, off or easyasc");
    return true;
}

static bool set_simd(const Setting *s) {
    const Compute *compute = compute_named(s->value);
    if (!compute && (is(s, "avx2") || is(s, "avx512") || is(s, "neon")))
        return fault_set(s->fault, CODE_UNSUPPORTED, "this CPU or build has no %s; its best is %s",
                         s->value, compute_named("auto")->name);
    if (!compute) return bad_value(s, "auto, portable, avx2, avx512 or neon");
    s->options->compute = compute;
    return true;
}

static bool set_path(const Setting *s, Document document) {
    if (!*s->value || is(s, "-")) return bad_value(s, "a file name");
    /* A forgotten value must not cost the user a source file. */
    if (looks_like_source(s->value))
        return fault_set(s->fault, CODE_INVALID_ARGUMENT,
                         "--%s would overwrite %s, which looks like source", s->name, s->value);
    char **path = &s->options->paths[document];
    free(*path);
    return (*path = strdup(s->value)) || fault_no_memory(s->fault);
}

static bool set_json(const Setting *s) { return set_path(s, DOCUMENT_JSON); }
static bool set_trace(const Setting *s) { return set_path(s, DOCUMENT_TRACE); }
static bool set_html(const Setting *s) { return set_path(s, DOCUMENT_HTML); }
static bool set_profile(const Setting *s) { return set_switch(s, &s->options->profiles); }
static bool set_skip(const Setting *s) { return set_switch(s, &s->options->skips_arithmetic); }

typedef struct {
    const char *name;
    const char *value; /* NULL for a switch */
    bool (*set)(const Setting *);
    const char *help;
} Option;

static const Option table[] = {
    {"chip", "NAME", set_chip, "a2 (default), a3, a5, or a name from `cubevec chips`"},
    {"cores", "N", set_cores, "cube cores, in place of the chip's own count"},
    {"check", "LIST", set_check, "all (default), none, or codes with commas between"},
    {"ignore", "CODE[:FILE[:LINE]]", set_ignore, "hide these findings; may be repeated"},
    {"werror", NULL, set_werror, "make warnings errors"},
    {"keep-going", NULL, set_keep_going,
     "skip an instruction that cannot run, and run every block"},
    {"limit", "SECONDS|off", set_limit, "stop a launch that runs for longer (600)"},
    {"break", NULL, set_break, "stop at an error in gdb, or for Python in pdb"},
    {"show", "N", set_show, "print at most so many findings of a launch (20)"},
    {"color", "auto|always|never", set_colour, "colour the findings (on a terminal)"},
    {"fill", "junk|zero|nan", set_fill, "what fresh memory holds, on the chip and in GM (junk)"},
    {"auto-sync", "on|off|easyasc", set_auto_sync,
     "what a compiler is taken to order (on: the vendor's)"},
    {"threads", "N", set_threads, "host threads (one for each CPU)"},
    {"simd", "NAME", set_simd, "host routines: auto, portable, avx2, avx512 or neon"},
    {"json", "FILE", set_json, "write the findings as JSON"},
    {"print", NULL, set_print, "print findings to standard error; `run` and `cc` turn it on"},
    {"profile", NULL, set_profile, "estimate the time on the chip, and say where it goes"},
    {"skip-arithmetic", NULL, set_skip, "only the profile: no values, and no checks"},
    {"trace", "FILE", set_trace, "write the estimated timeline, for Perfetto"},
    {"html", "FILE", set_html, "write a page with the timeline, memory use and findings"},
};

static const Option *find(const char *name, size_t length, Fault *fault) {
    for (const Option *option = table; option < table + COUNT_OF(table); option++)
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0)
            return option;
    fault_set(fault, CODE_INVALID_ARGUMENT, "unknown option '%.*s'; `cubevec --help` lists them",
              (int)length, name);
    return NULL;
}

bool options_set(Options *options, const char *name, const char *value, Fault *fault) {
    const Option *option = find(name, strlen(name), fault);
    return option && option->set(&(Setting){options, option->name, value, fault});
}

int options_parse(Options *options, int count, char *const *words, Fault *fault) {
    int taken = 0;
    while (taken < count && words[taken][0] == '-' && strcmp(words[taken], "--") != 0) {
        const char *name = words[taken] + (words[taken][1] == '-' ? 2 : 0);
        taken++;
        size_t length = strcspn(name, "=");
        const Option *option = find(name, length, fault);
        if (!option) return -1;
        const char *value = name[length] ? name + length + 1 : option->value ? NULL : "on";
        if (!value && (taken == count || strncmp(words[taken], "--", 2) == 0)) {
            fault_set(fault, CODE_INVALID_ARGUMENT, "--%s needs a value: %s", option->name,
                      option->value);
            return -1;
        }
        if (!option->set(&(Setting){options, option->name, value ? value : words[taken++], fault}))
            return -1;
    }
    return taken;
}

static bool parse_line(Options *options, const char *line, Fault *fault) {
    char **words = calloc(strlen(line) + 1, sizeof *words);
    if (!words) return fault_no_memory(fault);
    int count = 0;
    Text word = {0};
    bool good = true;
    while (good && text_next_word(&line, &word)) {
        words[count] = word.failed ? NULL : strdup(text_string(&word));
        good = words[count++] != NULL;
    }
    int taken = -1;
    if (!good)
        fault_no_memory(fault);
    else if (!line)
        fault_set(fault, CODE_INVALID_ARGUMENT, "a quote is not closed");
    else if ((taken = options_parse(options, count, words, fault)) >= 0 && taken < count)
        fault_set(fault, CODE_INVALID_ARGUMENT, "'%s' is not an option", words[taken]);
    for (int i = 0; i < count; i++) free(words[i]);
    free(words);
    text_free(&word);
    return taken == count;
}

bool options_init(Options *options, const char *preset, Fault *fault) {
    *options = (Options){
        .chip = chip_named("a2"),
        .filter.checks = ~(Codes)0,
        .limit_seconds = 600,
        .shown = 20,
        .fill = FILL_JUNK,
        .policy = vendor_policy,
        .compute = compute_named("auto"),
    };
    const char *of_run = gather_options();
    const char *own = getenv(OPTIONS_VARIABLE);
    if (!own || !strcmp(own, of_run)) own = "";
    if (!parse_line(options, preset, fault)) return false;
    if (parse_line(options, of_run, fault) && parse_line(options, own, fault)) return true;
    text_add(&fault->message, " (in " OPTIONS_VARIABLE ")");
    return false;
}

void options_free(Options *options) {
    filter_free(&options->filter);
    for (Document document = 0; document < DOCUMENT_COUNT; document++)
        free(options->paths[document]);
}

void options_help(Text *text) {
    for (const Option *option = table; option < table + COUNT_OF(table); option++)
        text_add(text, "  --%s %-*s %s\n", option->name, 25 - (int)strlen(option->name),
                 option->value ? option->value : "", option->help);
}
