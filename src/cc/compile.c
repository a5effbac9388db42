#include "cc/compile.h"

#include "cc/host.h"
#include "cc/host_view.h"
#include "cc/launchers.h"
#include "cc/pointer_checks.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

void add_compiler(Words *words, Language language) {
    words_add_line(words, getenv(language == LANGUAGE_C ? "CC" : "CXX"));
    if (!words->list.count) words_add(words, language == LANGUAGE_C ? "cc" : "c++");
    /* Fusing multiplies and adds would make a kernel's scalar arithmetic differ between hosts. */
    words_add_line(words, "-ffp-contract=off -pthread " CUBEVEC_BUILD_FLAGS);
}

void add_dependency_options(Words *words, const Unit *unit) {
    const Arguments *arguments = unit->arguments;
    words_add_all(words, &arguments->dependencies);
    if (!arguments->dependencies.list.count || arguments->goal == GOAL_DEPENDENCIES) return;
    const char *target = arguments->output ? arguments->output : text_string(&unit->output);
    if (!*target) target = unit->source;
    if (!arguments->names_dependency_target) words_add(words, "-MQ%s", target);
    if (!arguments->dependency_file)
        words_add(words, "-MF%.*s.d", (int)length_without_suffix(target), target);
}

/* Kernels cast pointers freely, on-chip memories begin at address 0, and the vendor's compiler
 * takes narrowing in braces. Another library's function never stands in for one of the same name.
 */
static Words begin_step(const Unit *unit) {
    Words words = {0};
    add_compiler(&words, LANGUAGE_ASCENDC);
    words_add(&words, "%s", unit->arguments->standard);
    words_add_line(&words, "-fno-strict-aliasing -fno-delete-null-pointer-checks");
    words_add_line(&words, "-fno-semantic-interposition -fvisibility-inlines-hidden");
    words_add_all(&words, &unit->arguments->common);
    words_add_line(&words, "-Wno-narrowing -Wno-unknown-pragmas");
    return words;
}

/* ---- Preprocessing and rewriting ---- */

static bool add_headers(Words *words) {
    static const char *const folders[] = {CUBEVEC_INCLUDE_FROM_BIN,
                                          ASCEND_HOME_FROM_BIN "/override",
                                          ASCEND_HOME_FROM_BIN "/include"};
    bool found = true;
    for (size_t i = 0; i < COUNT_OF(folders) && found; i++) {
        Text path = {0};
        found = need_installed(&path, folders[i]);
        words_add(words, "-isystem%s", text_string(&path));
        text_free(&path);
    }
    words_add_line(words, "-include ascendc/prelude.h");
    return found;
}

static void add_macros(Words *words, const Unit *unit, CompilerPass pass) {
    const Arguments *arguments = unit->arguments;
    const Architecture *architecture = arguments->chip->architecture;
    words_add_line(words, "-DCUBEVEC_CC -DCUBEVEC_REWRITER");
    words_add(words, "-DCUBEVEC_CHIP=\"%s\"", arguments->chip->name);
    words_add(words, "-D__NPU_ARCH__=%s", strchr(architecture->name, '-') + 1);
    if (arguments->no_auto_sync) words_add(words, "-DCUBEVEC_NO_AUTO_SYNC");
    if (pass != PASS_HOST) words_add(words, pass == PASS_CUBE ? "-D__DAV_CUBE__" : "-D__DAV_VEC__");
    if (pass == PASS_HOST && unit->host_is_apart) words_add(words, "-DCUBEVEC_HOST_PASS");
}

static int preprocess(const Unit *unit, CompilerPass pass, const char *output) {
    Words words = begin_step(unit);
    add_macros(&words, unit, pass);
    if (!add_headers(&words)) return words_free(&words), EXIT_USAGE;
    if (unit->arguments->has_launchers) words_add_line(&words, "-include ascendc/host/entry.h");
    words_add_all(&words, &unit->arguments->preprocess);
    /* Some systems set it by default. It turns memcpy into a built-in that has no hooks. */
    if (!unit->arguments->no_pointer_checks) words_add(&words, "-Wp,-U_FORTIFY_SOURCE");
    if (pass == PASS_HOST && !unit->host_is_apart) add_dependency_options(&words, unit);
    words_add_line(&words, "-E -x c++");
    words_add(&words, "%s", unit->source);
    if (*output) words_add(&words, "-o%s", output);
    words.is_quiet = unit->host_is_apart && unit->passes < PASS_COUNT;
    return words_run(&words);
}

static int read_preprocessed(const Unit *unit, CompilerPass pass, Text *text) {
    Text path = {0};
    text_add(&path, "%s.i", text_string(&unit->stem));
    int status = preprocess(unit, pass, text_string(&path));
    if (!status && !read_file(text_string(&path), text))
        status = complain("cannot read %s: %s", text_string(&path), strerror(errno));
    text_free(&path);
    return status;
}

/* The macros by which a source tells the passes apart. */
typedef struct {
    bool core, device;
} Named;

static bool starts_with(const char *text, const char *start) {
    return *text == *start && !strncmp(text, start, strlen(start));
}

/* Outside its comments. */
static void find_names(const char *path, Named *named) {
    Text text = {0};
    read_file(path, &text);
    bool quoted = false;
    for (const char *at = text_string(&text); *at; at++) {
        named->core |= starts_with(at, "__DAV_") || starts_with(at, "g_coreType");
        named->device |= starts_with(at, "__CCE_AICORE__") || starts_with(at, "__CCE_IS_AICORE__");
        quoted = *at != '\n' && quoted != (*at == '"');
        const char *closing = quoted || *at != '/' ? NULL
                              : at[1] == '/'       ? "\n"
                              : at[1] == '*'       ? "*/"
                                                   : NULL;
        const char *end = closing ? strstr(at + 2, closing) : NULL;
        if (end) at = end + strlen(closing) - 1;
    }
    text_free(&text);
}

/* The macros leave no trace in the preprocessed text, so the files themselves are searched. */
static Named macros_named(const Tokens *tokens) {
    Text own = {0};
    find_installed(&own, ASCEND_HOME_FROM_BIN);
    Named named = {0};
    for (size_t i = 1; i < tokens->files.count; i++) {
        Text text = {0};
        source_file_path(&text, &tokens->files.items[i]);
        const char *path = text_string(&text);
        struct stat status;
        bool is_users = !starts_with(path, text_string(&own)) &&
                        !(tokens->files.items[i].is_system && starts_with(path, "/usr/include/"));
        if (is_users && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            find_names(path, &named);
        text_free(&text);
    }
    text_free(&own);
    return named;
}

/* A source that cannot be preprocessed without the macro is meant for the device alone. */
static bool host_needs_own_pass(const Unit *unit, const Tokens *device) {
    Unit trial = *unit;
    trial.host_is_apart = true;
    Text text = {0};
    Tokens host = {0};
    bool differs =
        !read_preprocessed(&trial, PASS_HOST, &text) && text.length <= MOST_SOURCE_BYTES &&
        tokens_read(&host, text_string(&text), text.length) && host_sees_other_code(device, &host);
    tokens_free(&host);
    text_free(&text);
    return differs;
}

static void choose_passes(Unit *unit, const Tokens *tokens) {
    Named named = macros_named(tokens);
    bool is_apart = named.device && host_needs_own_pass(unit, tokens);
    if (!named.core && !is_apart) return;
    if (unit->arguments->goal == GOAL_ASSEMBLY)
        return remark(
            "-S gives only the host's pass of %s, without the cube's and the vector cores'",
            unit->source);
    unit->passes = PASS_COUNT;
    unit->host_is_apart = is_apart;
}

static int rewrite_pass(Unit *unit, CompilerPass pass) {
    Text text = {0};
    bool is_first = unit->passes < PASS_COUNT;
    Rewrite rewrite = {.is_one_of_passes = pass == PASS_HOST && !is_first,
                       .is_without_device = pass == PASS_HOST && unit->host_is_apart};
    int status = read_preprocessed(unit, pass, &text);
    if (!status && rewrite.is_without_device && !blank_kernel_bodies(&text))
        status = complain("out of memory");
    if (!status &&
        !rewrite_source(&rewrite, text_string(&text), text.length, &unit->rewritten[pass])) {
        fputs(text_string(&rewrite.errors), stderr);
        status = EXIT_USAGE;
    }
    Goal goal = unit->arguments->goal;
    if (!status && goal != GOAL_TEXT && rewrite.tokens.files.count < 2)
        status = complain("-P removes the line numbers that the checks of %s need", unit->source);
    device_lines_free(&unit->device_lines[pass]);
    if (!status) device_lines_find(&unit->device_lines[pass], &rewrite.tokens);
    if (!status && goal != GOAL_TEXT) add_canary(&unit->device_lines[pass], &unit->rewritten[pass]);
    if (!status && pass == PASS_HOST) {
        unit->by_clang = strstr(text_string(&text), "compiled_by_clang");
        if (is_first && goal != GOAL_TEXT) choose_passes(unit, &rewrite.tokens);
        if (unit->arguments->has_launchers) add_launchers(&rewrite, &unit->rewritten[pass]);
        if (unit->arguments->launcher_folder)
            status = write_launcher_headers(&rewrite, unit->arguments->launcher_folder);
    }
    rewrite_free(&rewrite);
    text_free(&text);
    return status;
}

static int check_file(const char *path) {
    struct stat status;
    if (!strcmp(path, "-")) return 0;
    if (stat(path, &status) != 0) return complain("cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode)) return 0;
    Text text = {0};
    bool is_wide = read_file(path, &text) && text.length >= 2 &&
                   (!memcmp(text.chars, "\xFF\xFE", 2) || !memcmp(text.chars, "\xFE\xFF", 2));
    text_free(&text);
    return is_wide
               ? complain("%s is in UTF-16, which compilers do not read; save it as UTF-8", path)
               : 0;
}

int unit_rewrite(Unit *unit) {
    int status = check_file(unit->source);
    if (!status && unit->arguments->goal == GOAL_DEPENDENCIES)
        return preprocess(unit, PASS_HOST, text_string(&unit->output));
    unit->passes = PASS_HOST + 1;
    if (!status) status = rewrite_pass(unit, PASS_HOST);
    if (unit->passes == PASS_COUNT) text_clear(&unit->rewritten[PASS_HOST]);
    for (CompilerPass pass = PASS_HOST; unit->passes == PASS_COUNT && pass < PASS_COUNT && !status;
         pass++)
        status = rewrite_pass(unit, pass);
    return status;
}

/* ---- Compiling ---- */

int write_text(const char *path, const Text *text) {
    bool is_file = *path && strcmp(path, "-") != 0;
    if (is_file
            ? write_file(path, text, 0666)
            : fwrite(text_string(text), 1, text->length, stdout) == text->length && !fflush(stdout))
        return 0;
    return complain("cannot write %s: %s", is_file ? path : "to standard output", strerror(errno));
}

/* Warnings that need the comments or the macros would be wrong about preprocessed text. The other
 * passes would only repeat the host's warnings, or call unused what another core uses. */
static int compile_pass(const Unit *unit, CompilerPass pass, const char *output) {
    Goal goal = unit->arguments->goal;
    Text path = {0};
    text_add(&path, "%s.ii", text_string(&unit->stem));
    int status = write_text(text_string(&path), &unit->rewritten[pass]);
    Words words = begin_step(unit);
    words_add(&words, "-Wno-implicit-fallthrough");
    if (unit->by_clang)
        words_add_line(&words, "-Wno-parentheses-equality -Wno-self-assign -Wno-pass-failed "
                               "-Wno-unused-command-line-argument");
    else
        words_add(&words, "-Wno-builtin-declaration-mismatch"); /* a kernel may be called hypot */
    if (unit->passes == PASS_COUNT)
        words_add_line(&words, "-fno-lto -Wno-unused -Wno-unused-parameter");
    if (pass != PASS_HOST) words_add_line(&words, unit->by_clang ? "-w" : "-w -fno-gnu-unique");
    words_add(&words, "%s", text_string(&path));
    text_free(&path);
    if (status) return words_free(&words), status;
    if (checks_pointers(unit, pass)) return compile_checking_pointers(unit, pass, &words, output);
    words_add(&words, goal == GOAL_SYNTAX ? "-fsyntax-only" : goal == GOAL_ASSEMBLY ? "-S" : "-c");
    if (goal != GOAL_SYNTAX) words_add(&words, "-o%s", output);
    return words_run(&words);
}

/* A core's pass keeps its symbols to itself, since they have the same names as the host's and other
 * code. It loses its initialisers too, except those with a priority, which enrol its kernels. */
static int seal(const char *object, const char *sealed) {
    Words words = {0};
    words_add_line(&words, "ld -r --force-group-allocation -o");
    words_add(&words, "%s", sealed);
    words_add(&words, "%s", object);
    int status = words_run(&words);
    if (status) return status;
    words_add_line(&words, "objcopy -R .init_array --keep-global-symbol=cubevec_passes");
    words_add(&words, "%s", sealed);
    return words_run(&words);
}

static int compile_passes(const Unit *unit) {
    Words join = {0};
    words_add_line(&join, "ld -r -o");
    words_add(&join, "%s", text_string(&unit->output));
    bool makes_objects = unit->arguments->goal != GOAL_SYNTAX;
    int status = 0;
    for (CompilerPass pass = PASS_HOST; pass < PASS_COUNT && !status; pass++) {
        Text object = {0};
        Text sealed = {0};
        text_add(&object, "%s.%d.o", text_string(&unit->stem), pass);
        text_add(&sealed, "%s%s", text_string(&object), pass == PASS_HOST ? "" : ".o");
        status = compile_pass(unit, pass, text_string(&object));
        if (!status && pass != PASS_HOST && makes_objects)
            status = seal(text_string(&object), text_string(&sealed));
        words_add(&join, "%s", text_string(&sealed));
        text_free(&object);
        text_free(&sealed);
    }
    return status || !makes_objects ? (words_free(&join), status) : words_run(&join);
}

int unit_compile(const Unit *unit) {
    const char *output = text_string(&unit->output);
    if (unit->arguments->goal == GOAL_DEPENDENCIES) return 0;
    if (unit->arguments->goal == GOAL_TEXT) return write_text(output, &unit->rewritten[PASS_HOST]);
    return unit->passes == PASS_COUNT ? compile_passes(unit)
                                      : compile_pass(unit, PASS_HOST, output);
}

void unit_free(Unit *unit) {
    for (CompilerPass pass = PASS_HOST; pass < PASS_COUNT; pass++) {
        text_free(&unit->rewritten[pass]);
        device_lines_free(&unit->device_lines[pass]);
    }
    text_free(&unit->stem);
    text_free(&unit->output);
}
