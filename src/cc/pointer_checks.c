#include "cc/pointer_checks.h"

#include "cc/host.h"

#include <errno.h>

/* These leave no assembly, or none that gives each line with its file's real name, or leave
 * functions out. */
#define OPTIONS_THAT_HIDE                                                                          \
    "-flto -flto=* -g0 -ggdb0 -gtoggle -gsplit-dwarf* -gstabs* -gno-as-loc-support "               \
    "-ffile-prefix-map=* -fdebug-prefix-map=* -fsanitize-ignorelist=* -fsanitize-blacklist=*"

/* A compiler makes the hooks of only one of these. */
static bool names_memory_sanitizer(const char *word) {
    return word_among(word, "-fsanitize=*") && (strstr(word, "address") || strstr(word, "thread") ||
                                                strstr(word, "memory") || strstr(word, "leak"));
}

static const char *memory_sanitizer(const Words *words) {
    for (size_t i = words->list.count; i--;)
        if (names_memory_sanitizer(words->list.items[i])) return words->list.items[i];
    return NULL;
}

/* An engine that is built with a sanitizer needs that one in its kernels too. A source with no
 * device code keeps the user's. If it has no ACL either, as a reference often has not, it keeps its
 * full speed. */
bool checks_pointers(const Unit *unit, CompilerPass pass) {
    const Arguments *arguments = unit->arguments;
    if (arguments->goal < GOAL_ASSEMBLY || arguments->no_pointer_checks || *CUBEVEC_BUILD_FLAGS)
        return false;
    const DeviceLines *lines = &unit->device_lines[pass];
    if (!lines->any && !lines->declares_acl) return false;
    const char *kept = lines->any ? NULL : memory_sanitizer(&arguments->common);
    if ((kept || !can_announce) && pass == PASS_HOST)
        remark("accesses through pointers in %s are not checked: %s%s", unit->source,
               kept ? "it is built with " : "that needs x86-64 or AArch64", kept ? kept : "");
    return !kept && can_announce;
}

static Words hooked_step(const Unit *unit, CompilerPass pass, const Words *step) {
    Words words = {.failed = step->failed};
    const char *sanitizer = memory_sanitizer(step);
    bool has_level = false;
    for (size_t i = 0; i < step->list.count; i++) {
        const char *word = step->list.items[i];
        has_level |= word_among(word, "-g -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3");
        if (!word_among(word, OPTIONS_THAT_HIDE)) words_add(&words, "%s", word);
    }
    if (sanitizer && pass == PASS_HOST)
        remark("%s is left out of %s, so that its kernels' pointers are checked; "
               "--no-pointer-checks keeps it",
               sanitizer, unit->source);
    if (sanitizer) words_add(&words, "-fno-sanitize=all");
    if (!has_level) words_add(&words, "-g1");
    words_add_line(&words, "-S -fsanitize=thread");
    words_add(&words, "-fno-optimize-sibling-calls"); /* a jump leaves no mark of its line */
    /* GCC would expand these in place, after it has added the hooks. */
    if (!unit->by_clang)
        words_add_line(&words, "-fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset");
#ifdef __x86_64__
    if (!unit->by_clang) words_add(&words, "-mstringop-strategy=libcall"); /* no `rep movs` */
#endif
#ifdef __aarch64__
    words_add(&words, "-fno-jump-tables"); /* their entries may be too narrow once the code grows */
#endif
    /* In DWARF 5 clang gives only some files a checksum, and its assembler then warns. */
    words_add_line(&words,
                   unit->by_clang
                       ? "-fno-sanitize-thread-atomics -fno-sanitize-thread-func-entry-exit "
                         "-mllvm -tsan-instrument-read-before-write "
                         "-mllvm -tsan-distinguish-volatile -fdebug-default-version=4"
                       : "-Wno-tsan --param=tsan-instrument-func-entry-exit=0 "
                         "--param=tsan-distinguish-volatile=1");
    return words;
}

static int change_assembly(const Unit *unit, CompilerPass pass, const char *path,
                           const char *output) {
    Text assembly = {0};
    Text changed = {0};
    int status =
        read_file(path, &assembly) ? 0 : complain("cannot read %s: %s", path, strerror(errno));
    if (!status && !announce(&unit->device_lines[pass], &assembly, &changed))
        status = complain("the compiler's options hide the accesses through pointers in %s from "
                          "the checks; leave out the unusual ones, or give --no-pointer-checks",
                          unit->source);
    if (!status) status = write_text(output, &changed);
    text_free(&assembly);
    text_free(&changed);
    return status;
}

static int assemble(const char *path, const char *output) {
    Words words = {0};
    add_compiler(&words, LANGUAGE_ASCENDC);
    words_add_line(&words, "-w -c");
    words_add(&words, "%s", path);
    words_add(&words, "-o%s", output);
    return words_run(&words);
}

int compile_checking_pointers(const Unit *unit, CompilerPass pass, Words *step,
                              const char *output) {
    bool assembles = unit->arguments->goal != GOAL_ASSEMBLY;
    Text text = {0};
    text_add(&text, "%s.s", text_string(&unit->stem));
    const char *path = text_string(&text);
    Words words = hooked_step(unit, pass, step);
    words_free(step);
    words_add(&words, "-o%s", path);
    int status = words_run(&words);
    if (!status) status = change_assembly(unit, pass, path, assembles ? path : output);
    if (!status && assembles) status = assemble(path, output);
    text_free(&text);
    return status;
}
