/* cubevec cc: the host's compilers, with the engine's headers and library added. Those are found
 * beside the command, so an installation can be moved. C goes straight to the compiler, and Ascend
 * C through the rewriter first. */
#include "cc/cc.h"

#include "cc/cache.h"
#include "cc/compile.h"
#include "cc/host.h"
#include "cc/products.h"

#include <stdio.h>
#include <string.h>

/* ---- C ---- */

static bool add_installed(Words *words, const char *option, const char *relative) {
    Text path = {0};
    bool found = need_installed(&path, relative);
    words_add(words, "%s%s", option, text_string(&path));
    text_free(&path);
    return found;
}

static bool begin_c(Words *words) {
    add_compiler(words, LANGUAGE_C);
    words_add(words, "-DCUBEVEC_CC");
    return add_installed(words, "-isystem", CUBEVEC_INCLUDE_FROM_BIN);
}

static bool add_library_folder(Words *words, const char *relative) {
    if (!add_installed(words, "-L", relative)) return false;
    words_add_line(words, "-Xlinker -rpath -Xlinker");
    return add_installed(words, "", relative);
}

/* A library calls its own kernels and device functions, as on a card, even where an earlier library
 * of the process has some of the same name. */
static bool add_shared_engine(Words *words, const Arguments *arguments) {
    if (arguments->makes_library) words_add(words, "-Wl,-Bsymbolic-functions");
    return add_library_folder(words, CUBEVEC_LIB_FROM_BIN) &&
           add_installed(words, "", CUBEVEC_LIB_FROM_BIN "/libcubevec.so");
}

/* A program holds the engine itself. A library shares that of its process. */
static int build_c(const Arguments *arguments) {
    Words words = {0};
    bool found = begin_c(&words);
    words_add_all(&words, &arguments->given);
    if (found && arguments->goal == GOAL_PROGRAM && arguments->link.list.count) {
        words_add_line(&words, "-x none");
        found = arguments->makes_library
                    ? add_shared_engine(&words, arguments)
                    : add_installed(&words, "", CUBEVEC_LIB_FROM_BIN "/libcubevec.a");
        words_add(&words, "-lm");
    }
    return found ? words_run(&words) : (words_free(&words), EXIT_USAGE);
}

/* A C file among Ascend C ones, such as a host program. */
static int compile_c(const Unit *unit) {
    static const char *const goals[] = {"", "-E", "-fsyntax-only", "-S", "-c", "-c"};
    Words words = {0};
    if (!begin_c(&words) || !add_installed(&words, "-isystem", ASCEND_HOME_FROM_BIN "/include"))
        return words_free(&words), EXIT_USAGE;
    words_add_all(&words, &unit->arguments->common);
    words_add_all(&words, &unit->arguments->preprocess);
    add_dependency_options(&words, unit);
    words_add_line(&words, goals[unit->arguments->goal]);
    words_add_line(&words, "-x c");
    words_add(&words, "%s", unit->source);
    if (unit->output.length) words_add(&words, "-o%s", unit->output.chars);
    return words_run(&words);
}

/* ---- Ascend C ---- */

/* A program and its libraries share one device, so all of them link the shared engine. */
static bool add_libraries(Words *words, const Arguments *arguments) {
    if (!add_library_folder(words, ASCEND_HOME_FROM_BIN "/lib64")) return false;
    words_add_line(words, "-lascendcl -ldl");
    return add_shared_engine(words, arguments);
}

static Unit new_unit(const Arguments *arguments, size_t index, const char *folder) {
    Unit unit = {.arguments = arguments, .source = source_path(arguments, index)};
    text_add(&unit.stem, "%s/%zu", folder, index);
    if (arguments->goal == GOAL_PROGRAM)
        text_add(&unit.output, "%s.o", text_string(&unit.stem));
    else if (arguments->output)
        text_add(&unit.output, "%s", arguments->output);
    else if (arguments->goal >= GOAL_ASSEMBLY)
        add_default_product(&unit.output, unit.source, arguments->goal);
    return unit;
}

static int link_units(const Arguments *arguments, const char *folder) {
    Words words = {0};
    add_compiler(&words, LANGUAGE_ASCENDC);
    words_add_all(&words, &arguments->common);
    size_t source = 0;
    for (size_t i = 0; i < arguments->link.list.count; i++) {
        if (source < arguments->sources.count && arguments->sources.items[source].link_index == i)
            words_add(&words, "%s/%zu.o", folder, source++);
        else
            words_add(&words, "%s", arguments->link.list.items[i]);
    }
    if (arguments->output) words_add(&words, "-o%s", arguments->output);
    if (arguments->link.list.count && !add_libraries(&words, arguments))
        return words_free(&words), EXIT_USAGE;
    return words_run(&words);
}

/* The rewritten text holds every header, the chip and the compiler's version. */
static int build_cached(const Arguments *arguments, const char *folder) {
    Unit unit = new_unit(arguments, 0, folder);
    Words words = {0};
    add_compiler(&words, LANGUAGE_ASCENDC);
    words_add_all(&words, &arguments->common);
    for (size_t i = 0; i < arguments->link.list.count; i++)
        if (i != arguments->sources.items[0].link_index)
            words_add(&words, "%s", arguments->link.list.items[i]);
    if (arguments->no_pointer_checks) words_add(&words, "unchecked");
    int status = add_libraries(&words, arguments) ? unit_rewrite(&unit) : EXIT_USAGE;
    CacheKey key = cache_key();
    cache_key_add_words(&key, &words);
    for (CompilerPass pass = PASS_HOST; pass < PASS_COUNT; pass++)
        cache_key_add(&key, unit.rewritten[pass].chars, unit.rewritten[pass].length);
    if (!status && !cache_fetch(key, arguments->output)) {
        status = unit_compile(&unit);
        if (!status) status = link_units(arguments, folder);
        if (!status) cache_store(key, arguments->output);
    }
    words_free(&words);
    unit_free(&unit);
    return status;
}

/* The key does not cover what is in other inputs. */
static bool has_one_input(const Arguments *arguments) {
    size_t inputs = 0;
    for (size_t i = 0; i < arguments->link.list.count; i++) {
        const char *word = arguments->link.list.items[i];
        inputs += word[0] != '-' || word[1] == 'l';
    }
    return inputs == 1 && arguments->sources.count == 1;
}

static int build_units(const Arguments *arguments, const char *folder) {
    bool links = arguments->goal == GOAL_PROGRAM;
    if (arguments->is_cached && links && has_one_input(arguments) && arguments->output)
        return build_cached(arguments, folder);
    if (!links && !arguments->sources.count) return complain("there is no source file to compile");
    if (!links && arguments->output && arguments->sources.count > 1)
        return complain("-o names one file, and there are %zu sources", arguments->sources.count);
    int status = 0;
    for (size_t i = 0; i < arguments->sources.count && !status; i++) {
        Unit unit = new_unit(arguments, i, folder);
        if (arguments->sources.items[i].language == LANGUAGE_C)
            status = compile_c(&unit);
        else if (!(status = unit_rewrite(&unit)))
            status = unit_compile(&unit);
        unit_free(&unit);
    }
    return status || !links ? status : link_units(arguments, folder);
}

static int build(int count, char **words) {
    Arguments arguments = {0};
    Products products = {0};
    int status = arguments_read(&arguments, count, words);
    if (!status) status = products_hold(&products, &arguments);
    if (!status && arguments.is_ascendc) {
        char *folder = make_temporary_folder();
        status = folder ? build_units(&arguments, folder) : EXIT_USAGE;
        remove_temporary_folder(folder);
    } else if (!status) {
        status = build_c(&arguments);
    }
    status = products_settle(&products, status);
    arguments_free(&arguments);
    return status;
}

int command_cc(int count, char **words) {
    if (count == 1 && !strcmp(words[0], "--print-cache")) {
        Text path = {0};
        if (cache_make_folder(&path)) puts(path.chars);
        text_free(&path);
        return 0;
    }
    if (count) return build(count, words);
    return complain("cc takes the compiler's arguments, such as: cubevec cc -O2 add.asc -o add");
}

int build_to_run(const char *source, const char *program) {
    Words words = {0};
    words_add_line(&words, language_of(source) == LANGUAGE_C ? "-O2 -g" : "-O2 -g --cached");
    if (language_of(source) == LANGUAGE_C)
        words_add(&words, "-Werror=implicit-function-declaration");
    words_add(&words, "%s%s", source[0] == '@' ? "./" : "", source); /* else a file of options */
    words_add(&words, "-o%s", program);
    int status =
        words.failed ? complain("out of memory") : build((int)words.list.count, words.list.items);
    words_free(&words);
    return status;
}
