#include "cli/announce.h"

#include "cli/cli.h"

#include <stdio.h>

/* How a call gets a number as its second argument, and a label as its third. */
#if defined(__x86_64__)
#define SET_BYTES "\tmovl $%ld, %%esi\n"
#define SET_SITE "\tleaq .Lcubevec%1$d(%%rip), %%rdx\n"
#elif defined(__aarch64__)
#define SET_BYTES "\tmov x1, #%ld\n"
#define SET_SITE "\tadrp x2, .Lcubevec%1$d\n\tadd x2, x2, :lo12:.Lcubevec%1$d\n"
#endif
#ifdef SET_SITE
const bool can_announce = true;
#else
const bool can_announce = false;
#define SET_BYTES "%ld"
#define SET_SITE "%d"
#endif

#define HOOK "__tsan_"
enum { MOST_LINES = 1 << 22, CANARY_LINE = MOST_LINES + 1, MOST_FILE_NUMBER = 1 << 22 };

/* ---- Which lines are device code ---- */

static void mark(DeviceLines *lines, const Token *token) {
    DeviceFile *file = &lines->files.items[token->file];
    if (token->line < 0 || token->line > MOST_LINES) return;
    while (file->lines.count <= (size_t)token->line) {
        bool *added = VEC_PUSH(&file->lines);
        if ((lines->failed |= !added)) return;
        *added = false;
    }
    file->lines.items[token->line] = lines->any = true;
    lines->canary_file = (size_t)token->file;
}

void device_lines_find(DeviceLines *lines, const Tokens *tokens) {
    for (size_t i = 0; i < tokens->files.count; i++) {
        DeviceFile *file = VEC_PUSH(&lines->files);
        if ((lines->failed |= !file)) return;
        *file = (DeviceFile){.is_system = tokens->files.items[i].is_system};
        if (i) source_file_path(&file->path, &tokens->files.items[i]);
    }
    for (int i = 1; i < tokens_end(tokens); i++) {
        if (token_at(tokens, i)->text[0] != '_' || !token_among(tokens, i, DEVICE_KEYWORDS))
            continue;
        int body = function_of(tokens, i).body;
        for (int at = body; at && at <= token_at(tokens, body)->partner; at++)
            mark(lines, token_at(tokens, at));
        if (body) i = token_at(tokens, body)->partner;
    }
}

static void add_quoted(Text *text, const char *string) {
    text_add(text, "\"");
    for (; *string; string++) text_add(text, "\\%03o", (unsigned char)*string);
    text_add(text, "\"");
}

/* It claims to be in a file of device code, so that it shares what befalls that file's name. */
void add_canary(const DeviceLines *lines, Text *source) {
    if (!lines->any) return;
    text_add(source, "\n# %d ", CANARY_LINE);
    add_quoted(source, text_string(&lines->files.items[lines->canary_file].path));
    text_add(source,
             " 3\n__attribute__((used)) static void cubevec_canary(int *at) { *at = 0; }\n");
}

void device_lines_free(DeviceLines *lines) {
    for (size_t i = 0; i < lines->files.count; i++) {
        text_free(&lines->files.items[i].path);
        VEC_FREE(&lines->files.items[i].lines);
    }
    VEC_FREE(&lines->files);
    *lines = (DeviceLines){0};
}

/* ---- The assembly ---- */

typedef struct {
    const DeviceFile *file;
    long line;
} Place;

typedef struct {
    const DeviceLines *lines;
    VEC(const DeviceFile *) numbered;
    Place here, users; /* the second is the function's latest place that is not in a library */
    Text *output, sites;
    int site_count;
    bool is_intel, has_canary;
} Filter;

static bool is_device(Place place) {
    if (place.line == CANARY_LINE) return place.file;
    return place.file && place.line > 0 && (size_t)place.line < place.file->lines.count &&
           place.file->lines.items[place.line];
}

/* Gives what follows it. */
static const char *take_quoted(const char *at, const char *end, Text *text) {
    const char *open = memchr(at, '"', (size_t)(end - at));
    if (!open) return end;
    for (at = open + 1; at < end && *at != '"';) at += 1 + (*at == '\\');
    if (at >= end) return end;
    source_file_path(text, &(SourceFile){open, (int)(at + 1 - open), false});
    return at + 1;
}

/* A compiler may name a file from another folder than the preprocessor did. */
static bool is_same_source(const char *a, const char *b) {
    return !strcmp(a + 2 * !strncmp(a, "./", 2), b + 2 * !strncmp(b, "./", 2)) ||
           (!strcmp(basename(a), basename(b)) && is_same_file(a, b));
}

/* .file 3 "name", or with a folder before the name. */
static void read_file_number(Filter *filter, const char *at, const char *end) {
    long number = strtol(at, NULL, 10);
    Text whole = {0};
    Text name = {0};
    take_quoted(take_quoted(at, end, &whole), end, &name);
    if (name.length) text_add(&whole, "/%s", name.chars);
    while (number >= 0 && number < MOST_FILE_NUMBER && filter->numbered.count <= (size_t)number) {
        const DeviceFile **added = VEC_PUSH(&filter->numbered);
        if ((filter->output->failed |= !added)) break;
        *added = NULL;
    }
    bool has_place = filter->numbered.items && (size_t)number < filter->numbered.count;
    for (size_t i = 1; has_place && i < filter->lines->files.count; i++) {
        const DeviceFile *file = &filter->lines->files.items[i];
        const char *path = text_string(&file->path);
        if (is_same_source(path, text_string(&whole)) || is_same_source(path, text_string(&name)))
            filter->numbered.items[number] = file;
    }
    text_free(&whole);
    text_free(&name);
}

static void read_place(Filter *filter, const char *at) {
    char *rest;
    size_t number = strtoul(at, &rest, 10);
    Place place = {number < filter->numbered.count ? filter->numbered.items[number] : NULL,
                   strtol(rest, NULL, 10)};
    if (!place.line) return; /* the compiler has merged several */
    filter->here = place;
    if (place.file && !place.file->is_system) filter->users = place;
}

/* Where the access is to be reported, if it is to be checked. One that seems to be in our own
 * headers counts too, in a device function: it may read an argument, or have lost its own line. */
static Place place_of_access(const Filter *filter) {
    const DeviceFile *file = filter->here.file;
    const char *path = file ? text_string(&file->path) : "";
    if (file && file->is_system && strstr(path, "/include/ascendc/site.h")) return (Place){0};
    if (filter->users.file) return is_device(filter->users) ? filter->users : (Place){0};
    bool has_elements = file && file->is_system &&
                        (strstr(path, "/ascendc/types.h") || strstr(path, "/ascendc/simt_types.h"));
    return has_elements || is_device(filter->here) ? filter->here : (Place){0};
}

static void add_site(Filter *filter, Place place) {
    int number = ++filter->site_count;
    text_add(filter->output, SET_SITE, number);
    text_add(&filter->sites, ".balign 8\n.Lcubevec%d: .quad 1f, %ld\n1: .asciz ", number,
             place.line);
    add_quoted(&filter->sites, text_string(&place.file->path));
    text_add(&filter->sites, "\n");
}

/* The line is an instruction that names a hook. */
static void replace_hook(Filter *filter, const char *line, const char *hook, const char *end) {
    const char *name = hook + strlen(HOOK);
    const char *after = name + strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    const char *access = strncmp(name, "unaligned_", 10) ? name : name + 10;
    bool is_volatile = !strncmp(access, "volatile_", 9);
    if (is_volatile) access += 9;
    bool reads = !strncmp(access, "read", 4);
    bool is_memory = !strncmp(name, "mem", 3);
    Place place = reads || !strncmp(access, "write", 5) ? place_of_access(filter) : (Place){0};
    const char *word = line + strspn(line, " \t");
    if (place.file) {
        long bytes = strtol(access + (reads ? 4 : 5), NULL, 10);
        filter->has_canary |= place.line == CANARY_LINE && strchr("cjb", *word); /* a plain call */
        if (filter->is_intel) text_add(filter->output, ".att_syntax\n");
        if (bytes) text_add(filter->output, SET_BYTES, bytes);
        add_site(filter, place);
        if (filter->is_intel) text_add(filter->output, ".intel_syntax noprefix\n");
        text_add(filter->output, "%.*scv_will_%s", (int)(hook - line), line,
                 !reads        ? "write"
                 : is_volatile ? "poll"
                               : "read");
    } else if (is_memory || !strncmp(name, "atomic", 6)) { /* these also do the work */
        text_add(filter->output, "%.*s%s%.*s", (int)(hook - line), line,
                 is_memory ? "" : "cv_host_", (int)(after - name), name);
    } else {
        if (*word == 'j' || (word[0] == 'b' && word[1] != 'l')) text_add(filter->output, "\tret\n");
        return;
    }
    text_add_bytes(filter->output, after, (size_t)(end - after));
}

bool announce(const DeviceLines *lines, const Text *assembly, Text *output) {
    Filter filter = {lines, .output = output};
    const char *last = text_string(assembly) + assembly->length;
    for (const char *line = text_string(assembly), *end; line < last; line = end) {
        end = memchr(line, '\n', (size_t)(last - line));
        end = end ? end + 1 : last;
        const char *word = line + strspn(line, " \t");
        const char *hook = memmem(line, (size_t)(end - line), HOOK, strlen(HOOK));
        if (!strncmp(word, ".file", 5)) read_file_number(&filter, word + 5, end);
        if (!strncmp(word, ".loc", 4) && (word[4] == ' ' || word[4] == '\t'))
            read_place(&filter, word + 4);
        if (!strncmp(word, ".cfi_endproc", 12) || !strncmp(word, ".size", 5))
            filter.here = filter.users = (Place){0};
        if (!strncmp(word, ".intel_syntax", 13)) filter.is_intel = true;
        if (hook && *word != '.' && word > line && !memchr(line, '"', (size_t)(hook - line)))
            replace_hook(&filter, line, hook, end);
        else if (!hook || strncmp(word, ".addrsig_sym", 12) != 0)
            text_add_bytes(output, line, (size_t)(end - line));
    }
    if (filter.is_intel) text_add(output, "\n.att_syntax");
    text_add(output, "\n.section .data.rel.ro.cubevec,\"aw\"\n%s", text_string(&filter.sites));
    output->failed |= filter.sites.failed || lines->failed;
    text_free(&filter.sites);
    VEC_FREE(&filter.numbered);
    return filter.has_canary;
}
