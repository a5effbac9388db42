#include "cli/products.h"

#include "cli/cli.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void add_default_product(Text *path, const char *source, Goal goal) {
    const char *name = basename(source);
    text_add(path, "%.*s.%s", (int)length_without_suffix(name), name,
             goal == GOAL_OBJECT ? "o" : "s");
}

static void list_products(Words *paths, const Arguments *arguments) {
    if (arguments->dependency_file) words_add(paths, "%s", arguments->dependency_file);
    if (arguments->output || arguments->goal == GOAL_PROGRAM)
        return words_add(paths, "%s", arguments->output ? arguments->output : "a.out");
    for (size_t i = 0; arguments->goal >= GOAL_ASSEMBLY && i < arguments->sources.count; i++) {
        Text path = {0};
        add_default_product(&path, source_path(arguments, i), arguments->goal);
        words_add(paths, "%s", text_string(&path));
        text_free(&path);
    }
}

static int refuse_inputs(const Arguments *arguments, const char *path) {
    if (access(path, F_OK) != 0) return 0;
    for (size_t i = 0; i < arguments->inputs.list.count; i++)
        if (is_same_file(path, arguments->inputs.list.items[i]))
            return complain("the output would overwrite %s, which is an input", path);
    /* A forgotten value must not cost the user a source file. -E makes source. */
    Text whole = {0};
    add_whole_path(&whole, path);
    bool is_source = looks_like_source(text_string(&whole)) &&
                     !(arguments->goal == GOAL_TEXT && is_same_file(path, arguments->output));
    text_free(&whole);
    return is_source ? complain("the output would overwrite %s, which looks like source", path) : 0;
}

int products_set_aside(Products *products, const Arguments *arguments) {
    list_products(&products->paths, arguments);
    char **paths = products->paths.list.items;
    int status = products->paths.failed ? complain("out of memory") : 0;
    for (size_t i = 0; i < products->paths.list.count && !status; i++)
        status = refuse_inputs(arguments, paths[i]);
    for (size_t i = 0; i < products->paths.list.count && !status; i++) {
        words_add(&products->asides, "%.*s.cubevec-earlier-%d-%zu",
                  (int)(basename(paths[i]) - paths[i]), paths[i], getpid(), i);
        struct stat earlier;
        if (products->asides.failed)
            status = complain("out of memory");
        else if (lstat(paths[i], &earlier) == 0 && S_ISREG(earlier.st_mode))
            rename(paths[i], products->asides.list.items[i]);
    }
    return status;
}

void products_settle(Products *products, bool is_built) {
    for (size_t i = 0; i < products->asides.list.count; i++) {
        const char *path = products->paths.list.items[i], *aside = products->asides.list.items[i];
        if (is_built && access(path, F_OK) == 0)
            unlink(aside);
        else
            rename(aside, path);
    }
    words_free(&products->paths);
    words_free(&products->asides);
}
