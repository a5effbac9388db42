/* Lines, and the user's text made safe: as identifiers that collide with nothing, or as literals.
 */
#include "emit/writer.h"

enum { COLUMNS = 100, INDENT = 4, LONGEST_NAME = 48 };

Routine *new_routine(Writer *w) {
    Routine *routine = program_alloc(w->program, sizeof *routine);
    routine->block = &routine->outermost;
    routine->depth = 1;
    return routine;
}

void add_text(Writer *w, Lines *lines, const char *text) {
    Line *line = program_alloc(w->program, sizeof *line);
    line->text = text;
    *(lines->last ? &lines->last->next : &lines->first) = line;
    lines->last = line;
}

/* The length up to the last comma that fits, among the least nested; or 0. */
static int break_in(const char *text, int room) {
    int best = 0;
    int best_nesting = INT32_MAX;
    int nesting = 0;
    if ((int)strlen(text) <= room || strstr(text, "printf(")) return 0;
    for (int i = 0; i < room; i++) {
        nesting += !!strchr("([{", text[i]) - !!strchr(")]}", text[i]);
        if (text[i] == ',' && text[i + 1] == ' ' && (nesting <= best_nesting || best < room / 3)) {
            best = i + 1;
            best_nesting = nesting;
        }
    }
    return best;
}

void add_line(Writer *w, Lines *lines, int depth, const char *text) {
    int indent = depth * INDENT;
    for (int length; (length = break_in(text, COLUMNS - indent)); indent = (depth + 1) * INDENT) {
        add_text(w, lines, FORMAT(w, "%*s%.*s\n", indent, "", length, text));
        text += length + 1;
    }
    add_text(w, lines, FORMAT(w, "%*s%s\n", indent, "", text));
}

void write_line(Writer *w, const char *format, ...) {
    va_list args;
    va_start(args, format);
    Text text = {0};
    text_add_v(&text, format, args);
    va_end(args);
    add_line(w, &w->routine->body, w->routine->depth, program_adopt_text(w->program, &text));
}

void begin_names(Writer *w) {
    Braces *block = program_alloc(w->program, sizeof *block);
    block->outer = w->routine->block;
    w->routine->block = block;
}

void end_names(Writer *w) {
    w->routine->block->closed = true;
    w->routine->block = w->routine->block->outer;
}

void open_block(Writer *w, const char *opening) {
    write_line(w, "%s {", opening);
    begin_names(w);
    w->routine->depth++;
}

void close_block(Writer *w) {
    end_names(w);
    w->routine->depth--;
    write_line(w, "}");
}

const char *joined(Writer *w, const Lines *lines) {
    Text text = {0};
    for (const Line *line = lines->first; line; line = line->next)
        text_add_bytes(&text, line->text, strlen(line->text));
    return lines->first ? program_adopt_text(w->program, &text) : "";
}

const char *routine_text(Writer *w, const char *signature, const Routine *routine) {
    Lines opening = {0};
    add_line(w, &opening, 0, FORMAT(w, "%s {", signature));
    return FORMAT(w, "\n%s%s%s%s%s%s}\n", joined(w, &opening), joined(w, &routine->head),
                  routine->head.first && routine->body.first ? "\n" : "", joined(w, &routine->body),
                  routine->tail.first ? "\n" : "", joined(w, &routine->tail));
}

const char *listed(Writer *w, const char *list, const char *item) {
    return list ? FORMAT(w, "%s, %s", list, item) : item;
}

/* ---- Names ---- */

static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return is_upper(c) || (c >= 'a' && c <= 'z'); }

/* The keywords, the usual macros, and the lower-case names of Ascend C. */
static const char reserved_words[] =
    " alignas alignof and and_eq asm assert auto bitand bitor block_idx block_num bool break case "
    "catch char class co_await co_return co_yield compl concept const const_cast consteval "
    "constexpr constinit continue decltype default defined delete do double dynamic_cast else enum "
    "errno explicit export extern false float for friend g_coreType goto half i386 if inline int "
    "linux long math_errhandling mutable namespace new noexcept not not_eq nullptr operator or "
    "or_eq printf private protected public register reinterpret_cast requires restrict return "
    "short signed sizeof static static_assert static_cast stderr stdin stdout struct switch "
    "template this thread_local throw true try typedef typeid typename typeof union unix unsigned "
    "using virtual void volatile while xor xor_eq ";

static bool ends_with(const char *name, const char *end) {
    return strlen(name) > strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

/* The API, our helpers and most macros start with a capital, but none is as short as N or S1. */
static bool is_reserved(Writer *w, const char *name) {
    static const char *const endings[] = {"_t", "_vf", "_kernel", "_cube", "_vector"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(name, endings[i])) return true;
    return (is_upper(name[0]) && strlen(name) > 2) || strncmp(name, "acl", 3) == 0 ||
           strncmp(name, "asc_", 4) == 0 || strstr(reserved_words, FORMAT(w, " %s ", name));
}

/* Letters and digits, with one underscore for each run of anything else between them. */
const char *identifier(Writer *w, const char *wanted) {
    char name[LONGEST_NAME + 2];
    int length = 0;
    for (const char *at = wanted; *at && length < LONGEST_NAME; at++) {
        if (!is_letter(*at) && !is_digit(*at)) continue;
        if (length && !is_letter(at[-1]) && !is_digit(at[-1])) name[length++] = '_';
        name[length++] = *at;
    }
    if (!length) return "unnamed";
    return FORMAT(w, "%s%.*s", is_digit(name[0]) ? "n" : "", length, name);
}

typedef struct Name {
    struct Name *next;
    const char *text;
    const Braces *owner; /* NULL if nothing has had it */
    int suffix;          /* the last that was put after it */
} Name;

static Name *find_name(Writer *w, Names *names, const char *text) {
    uint32_t hash = 0;
    for (const char *at = text; *at; at++) hash = hash * 31 + (uint8_t)*at;
    Name **bucket = &names->buckets[hash % NAME_BUCKETS];
    for (Name *name = *bucket; name; name = name->next)
        if (strcmp(name->text, text) == 0) return name;
    Name *name = program_alloc(w->program, sizeof *name);
    *name = (Name){*bucket, text, NULL, 1};
    return *bucket = name;
}

static bool is_taken(const Name *name) { return name->owner && !name->owner->closed; }

const char *new_name(Writer *w, Routine *routine, const char *wanted, bool lasting) {
    const char *stem = identifier(w, wanted);
    bool reserved = routine != &w->file && is_reserved(w, stem);
    Name *first = find_name(w, &routine->names, reserved ? FORMAT(w, "%s_", stem) : stem);
    Name *name = first;
    if (!is_taken(first)) first->suffix = 1;
    while (is_taken(name))
        name = find_name(w, &routine->names, FORMAT(w, "%s_%d", stem, ++first->suffix));
    name->owner = lasting ? &routine->outermost : routine->block;
    return name->text;
}

const char **declared(Writer *w, Routine *routine, const char *key) {
    for (Declared *entry = routine->declared; entry; entry = entry->next)
        if (strcmp(entry->key, key) == 0) return &entry->name;
    Declared *entry = program_alloc(w->program, sizeof *entry);
    *entry = (Declared){routine->declared, key, NULL};
    routine->declared = entry;
    return &entry->name;
}

/* Octal escapes end after three digits, whatever follows. A question mark could begin a trigraph.
 */
const char *string_literal(Writer *w, const char *string) {
    Text text = {0};
    text_add(&text, "\"");
    for (const uint8_t *at = (const uint8_t *)string; *at; at++) {
        if (*at == '\n')
            text_add(&text, "\\n");
        else if (*at < ' ' || *at > '~')
            text_add(&text, "\\%03o", *at);
        else
            text_add(&text, strchr("\"\\?", *at) ? "\\%c" : "%c", *at);
    }
    text_add(&text, "\"");
    return program_adopt_text(w->program, &text);
}

const char *type_name(cv_dtype dtype) {
    static const char *const names[DTYPE_COUNT] = {
        [CV_HALF] = "half",         [CV_BF16] = "bfloat16_t",   [CV_FLOAT] = "float",
        [CV_INT4] = "int4b_t",      [CV_INT8] = "int8_t",       [CV_UINT8] = "uint8_t",
        [CV_INT16] = "int16_t",     [CV_UINT16] = "uint16_t",   [CV_INT32] = "int32_t",
        [CV_UINT32] = "uint32_t",   [CV_INT64] = "int64_t",     [CV_UINT64] = "uint64_t",
        [CV_E4M3] = "fp8_e4m3fn_t", [CV_E5M2] = "fp8_e5m2_t",   [CV_HIF8] = "hifloat8_t",
        [CV_E8M0] = "fp8_e8m0_t",   [CV_E2M1] = "fp4x2_e2m1_t", [CV_E1M2] = "fp4x2_e1m2_t"};
    return names[dtype];
}
