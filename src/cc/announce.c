#include "cc/announce.h"

#include "cc/assembly.h"
#include "cc/host.h"
#include "cc/words.h"
#include "device/watch.h"
#include "simt/marks.h"

#include <stdio.h>

/* How a call gets a number as its second argument, and a label as its third; and how it is skipped,
 * up to the label 1, unless its first is in a watched page. The last two stand around a call that
 * takes the second and third arguments of the next one. */
#if defined(__x86_64__)
#define SET_BYTES "\tmovl $%ld, %%esi\n"
#define SET_SITE "\tleaq .Lcubevec%1$d(%%rip), %%rdx\n"
#define SKIP_UNWATCHED                                                                             \
    "\tmovq %%rdi, %%rax\n\tshrq $%1$d, %%rax\n\tandl $(1 << %2$d) - 1, %%eax\n"                   \
    "\taddq cv_watched_pages_@GOTPCREL(%%rip), %%rax\n\tcmpb $0, (%%rax)\n\tje 1f\n"
#define CALL_BEFORE                                                                                \
    "\tpushq %%rdi\n\tpushq %%rsi\n\tpushq %%rdx\n\tpushq %%rdx\n"                                 \
    "\tmovq %%rsi, %%rdi\n\tmovq %%rdx, %%rsi\n\tcall %s@PLT\n"
#define RESTORE_ARGUMENTS "\tpopq %%rdx\n\tpopq %%rdx\n\tpopq %%rsi\n\tpopq %%rdi\n"
#elif defined(__aarch64__)
#define SET_BYTES "\tmov x1, #%ld\n"
#define SET_SITE "\tadrp x2, .Lcubevec%1$d\n\tadd x2, x2, :lo12:.Lcubevec%1$d\n"
#define SKIP_UNWATCHED                                                                             \
    "\tubfx x9, x0, #%1$d, #%2$d\n\tadrp x10, :got:cv_watched_pages_\n"                            \
    "\tldr x10, [x10, :got_lo12:cv_watched_pages_]\n\tldrb w9, [x10, x9]\n\tcbz w9, 1f\n"
#define CALL_BEFORE                                                                                \
    "\tstp x0, x1, [sp, #-32]!\n\tstr x2, [sp, #16]\n\tmov x0, x1\n\tmov x1, x2\n\tbl %s\n"
#define RESTORE_ARGUMENTS "\tldr x2, [sp, #16]\n\tldp x0, x1, [sp], #32\n"
#endif
#ifdef SET_SITE
const bool can_announce = true;
#else
const bool can_announce = false;
#define SET_BYTES "%ld"
#define SET_SITE "%d"
#define SKIP_UNWATCHED "%d%d"
#define CALL_BEFORE "%s"
#define RESTORE_ARGUMENTS " "
#endif

/* api/host_access.c has a cv_checked_NAME_ for each. */
#define CHECKED_FUNCTIONS                                                                          \
    "memcpy memmove memset memcmp bcmp __memcpy_chk __memmove_chk __memset_chk fread fwrite read " \
    "write"

/* The streams of C++: write, and read. */
#define STREAM_WRITE "_ZNSo5writeEPKcl"
#define STREAM_READ "_ZNSi4readEPcl"

enum { MOST_FILE_NUMBER = 1 << 22 };

/* ---- The assembly ---- */

typedef struct {
    const DeviceFile *file;
    long line;
} Place;

typedef struct {
    const DeviceLines *lines;
    const char *assembly;
    VEC(const DeviceFile *) numbered;
    Place first, here; /* of the function */
    Place users;       /* its latest place that is not in a library */
    Place latest_site;
    Text *output, sites;
    int site_count;
    bool is_intel, has_canary;
    Place copy; /* of a store that waits for the next hook, a load's */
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
    if (!filter->first.line) filter->first = place;
    if (place.file && !place.file->is_system) filter->users = place;
}

/* Where the access is to be reported, if it is to be checked. One that seems to be in our own
 * headers counts too, in a device function: it may read an argument, or have lost its own line. */
static Place place_of_access(const Filter *filter) {
    const DeviceFile *file = filter->here.file;
    const char *path = file ? text_string(&file->path) : "";
    if (file && file->is_system &&
        (strstr(path, "/include/ascendc/site.h") || strstr(path, "/include/ascendc/host/launch.h")))
        return (Place){0};
    if (filter->users.file) return is_device(filter->users) ? filter->users : (Place){0};
    bool has_elements =
        file && file->is_system &&
        (strstr(path, "/ascendc/types.h") || strstr(path, "/ascendc/simt/short_vectors.h"));
    return has_elements || is_device(filter->here) ? filter->here : (Place){0};
}

/* Code that only a kernel would run is left alone. */
static bool is_hosts(const Filter *filter) {
    const DeviceFile *first = filter->first.file;
    if (filter->users.file) return !is_device(filter->users);
    return first && first->is_standard;
}

/* Gives the number of its label. */
static int add_site(Filter *filter, Place place) {
    if (place.file == filter->latest_site.file && place.line == filter->latest_site.line)
        return filter->site_count;
    filter->latest_site = place;
    text_add(&filter->sites, ".Lcubevec%d: .quad .Lcubevec_file%td, %ld\n", ++filter->site_count,
             place.file - filter->lines->files.items, place.line);
    return filter->site_count;
}

static void add_sites(Filter *filter) {
    const char *sites = text_string(&filter->sites);
    text_add(filter->output, "\n.section .data.rel.ro.cubevec,\"aw\"\n.balign 8\n%s", sites);
    for (size_t i = 0; i < filter->lines->files.count; i++) {
        char label[48];
        snprintf(label, sizeof label, ".Lcubevec_file%zu,", i);
        if (!strstr(sites, label)) continue;
        text_add(filter->output, ".Lcubevec_file%zu: .asciz ", i);
        add_quoted(filter->output, text_string(&filter->lines->files.items[i].path));
        text_add(filter->output, "\n");
    }
}

/* ---- Instructions ---- */

static void set_syntax(Filter *filter, bool is_ours) {
    if (filter->is_intel)
        text_add(filter->output, is_ours ? ".att_syntax\n" : ".intel_syntax noprefix\n");
}

static void add_call_of(Filter *filter, const Call *call, const char *name) {
    text_add(filter->output, "%.*s%s%.*s", (int)(call->name - call->start), call->start, name,
             (int)(call->end - call->after_name), call->after_name);
}

static void mark_call(Filter *filter, const Call *call, Place place) {
    if (!place.file || !call_returns(call)) return;
    text_add(filter->output, "\t.byte %d", (unsigned char)CALL_MARK[0]);
    for (size_t i = 1; i < CALL_MARK_BYTES; i++)
        text_add(filter->output, ", %d", (unsigned char)CALL_MARK[i]);
    text_add(filter->output, "\n\t.long .Lcubevec%d - . - 4\n", add_site(filter, place));
}

static void announce_on_device(Filter *filter, const Call *call, const char *function, long bytes) {
    Place place = place_of_access(filter).file ? place_of_access(filter) : filter->copy;
    filter->has_canary |=
        place.line == CANARY_LINE && strchr("cjb", *call->word); /* a plain call */
    set_syntax(filter, true);
    if (bytes) text_add(filter->output, SET_BYTES, bytes);
    text_add(filter->output, SET_SITE, add_site(filter, place));
    set_syntax(filter, false);
    add_call_of(filter, call, function);
}

static void announce_on_host(Filter *filter, const Call *call, const char *function, long bytes) {
    set_syntax(filter, true);
    text_add(filter->output, SKIP_UNWATCHED, WATCHED_PAGE_BITS, WATCHED_INDEX_BITS);
    if (bytes) text_add(filter->output, SET_BYTES, bytes);
    set_syntax(filter, false);
    add_call_of(filter, call, function);
    mark_call(filter, call, filter->users);
    text_add(filter->output, "1:\n");
}

static bool calls_one_of(const Call *call, const char *choices) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)(call->after_name - call->name), call->name);
    return word_among(name, choices);
}

/* GCC announces a struct's store, then its load, and only then copies it, at times by the C
 * library. The engine takes a store to have been made by the next announcement, so it is told of
 * the two as one. The library's functions announce their own stores. */
static void announce_store(Filter *filter, const Call *call, long bytes) {
    Call next = call_before_any_store(call->end, filter->is_intel);
    bool copies = next.name && calls_one_of(&next, HOOK "read* " HOOK "unaligned_read*");
    if (copies) next = call_before_any_store(next.end, filter->is_intel);
    if (next.name && call_returns(&next) && calls_one_of(&next, "memcpy memmove memset")) return;
    if (copies) filter->copy = place_of_access(filter);
    announce_on_device(filter, call, copies ? "cv_will_copy_to_" : "cv_will_write", bytes);
}

static void replace_hook(Filter *filter, const Call *call, const char *name) {
    const char *access = strncmp(name, "unaligned_", 10) ? name : name + 10;
    bool is_volatile = !strncmp(access, "volatile_", 9);
    if (is_volatile) access += 9;
    bool reads = !strncmp(access, "read", 4);
    bool is_access = reads || !strncmp(access, "write", 5);
    long bytes = is_access ? strtol(access + (reads ? 4 : 5), NULL, 10) : 0;
    if (filter->copy.file) {
        announce_on_device(filter, call, "cv_will_copy_from_", bytes);
        filter->copy = (Place){0};
    } else if (is_access && place_of_access(filter).file) {
        if (!reads) return announce_store(filter, call, bytes);
        announce_on_device(filter, call, is_volatile ? "cv_will_poll" : "cv_will_read", bytes);
    } else if (is_access && is_hosts(filter) && call_returns(call)) {
        announce_on_host(filter, call, reads ? "cv_host_will_read_" : "cv_host_will_write_", bytes);
    } else if (!strncmp(name, "atomic", 6)) { /* these also do the work */
        char function[80];
        snprintf(function, sizeof function, "cv_host_%.*s", (int)(call->after_name - name), name);
        add_call_of(filter, call, function);
    } else if (*call->word == 'j' || (call->word[0] == 'b' && call->word[1] != 'l')) {
        text_add(filter->output, "\tret\n");
    }
}

/* A source may have a function of its own with one of the plainer names. */
static bool is_checked_function(const Filter *filter, const char *name) {
    if (!word_among(name, "read write")) return word_among(name, CHECKED_FUNCTIONS);
    return !strstr(filter->assembly, *name == 'r' ? "\nread:" : "\nwrite:");
}

static void replace_library_call(Filter *filter, const Call *call, const char *name) {
    Place place = is_hosts(filter) ? filter->users : place_of_access(filter);
    char checked[48];
    snprintf(checked, sizeof checked, "cv_checked_%.32s_", name + strspn(name, "_"));
    add_call_of(filter, call, place.file || is_hosts(filter) ? checked : name);
    mark_call(filter, call, place);
}

static void announce_stream_call(Filter *filter, const Call *call, const char *function) {
    if (!filter->users.file || !call_returns(call)) return;
    set_syntax(filter, true);
    text_add(filter->output, CALL_BEFORE, function);
    mark_call(filter, call, filter->users);
    text_add(filter->output, RESTORE_ARGUMENTS);
    set_syntax(filter, false);
}

/* AArch64's test of a bit reaches only 32 KB, and the code has grown since the compiler chose it.
 */
static bool lengthen_branch(Filter *filter, const char *word, const char *end) {
    bool on_zero = !strncmp(word, "tbz\t", 4);
    if (!on_zero && strncmp(word, "tbnz\t", 5) != 0) return false;
    const char *operands = word + (on_zero ? 4 : 5);
    const char *target = memmem(operands, (size_t)(end - operands), ".L", 2);
    if (target)
        text_add(filter->output, "\t%s\t%.*s1f\n\tb\t%.*s1:\n", on_zero ? "tbnz" : "tbz",
                 (int)(target - operands), operands, (int)(end - target), target);
    return target;
}

/* False if it stays as it is. */
static bool replace_instruction(Filter *filter, const char *line, const char *word,
                                const char *end) {
    Call call = read_call(line, word, end);
    if (!call.name) return lengthen_branch(filter, word, end);
    bool is_hook = !strncmp(call.name, HOOK, strlen(HOOK));
    const char *start = call.name + is_hook * strlen(HOOK);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)(call.after_name - start), start);
    if (is_hook ? !strncmp(name, "mem", 3) : is_checked_function(filter, name)) {
        replace_library_call(filter, &call, name);
    } else if (is_hook) {
        replace_hook(filter, &call, start);
    } else {
        bool may_access =
            !strncmp(name, "_Z", 2) || word_among(name, "memcpy_s memmove_s memset_s");
        if (!may_access || !is_hosts(filter)) return false;
        if (!strcmp(name, STREAM_WRITE)) announce_stream_call(filter, &call, "cv_host_will_read_");
        if (!strcmp(name, STREAM_READ)) announce_stream_call(filter, &call, "cv_host_will_write_");
        text_add_bytes(filter->output, line, (size_t)(end - line));
        mark_call(filter, &call, filter->users);
    }
    return true;
}

/* False if it is to be left out. */
static bool read_directive(Filter *filter, const char *word, const char *end) {
    if (!strncmp(word, ".file", 5)) read_file_number(filter, word + 5, end);
    if (!strncmp(word, ".loc", 4) && (word[4] == ' ' || word[4] == '\t'))
        read_place(filter, word + 4);
    if (!strncmp(word, ".cfi_endproc", 12) || !strncmp(word, ".size", 5))
        filter->first = filter->here = filter->users = (Place){0};
    if (!strncmp(word, ".intel_syntax", 13)) filter->is_intel = true;
    return strncmp(word, ".addrsig_sym", 12) != 0 ||
           !memmem(word, (size_t)(end - word), HOOK, strlen(HOOK));
}

bool announce(const DeviceLines *lines, const Text *assembly, Text *output) {
    Filter filter = {lines, text_string(assembly), .output = output};
    const char *last = text_string(assembly) + assembly->length;
    for (const char *line = text_string(assembly), *end; line < last; line = end) {
        end = memchr(line, '\n', (size_t)(last - line));
        end = end ? end + 1 : last;
        const char *word = line + strspn(line, " \t");
        bool stays = *word == '.' ? read_directive(&filter, word, end)
                                  : word == line || !replace_instruction(&filter, line, word, end);
        if (stays) text_add_bytes(output, line, (size_t)(end - line));
    }
    if (filter.is_intel) text_add(output, "\n.att_syntax");
    add_sites(&filter);
    device_globals_list(&lines->globals, assembly, output);
    output->failed |= filter.sites.failed || lines->failed;
    text_free(&filter.sites);
    VEC_FREE(&filter.numbered);
    return filter.has_canary;
}
