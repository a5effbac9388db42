#include "cc/products.h"

#include "cc/host.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void add_default_product(Text *path, const char *source, Goal goal) {
    const char *name = basename(source);
    text_add(path, "%.*s.%s", (int)length_without_suffix(name), name,
             goal == GOAL_OBJECT ? "o" : "s");
}

static void list_products(Words *paths, const Arguments *arguments) {
    if (arguments->dependency_file) words_add(paths, "%s", arguments->dependency_file);
    for (size_t i = 0; i < arguments->given.list.count; i++) {
        const char *word = arguments->given.list.items[i];
        if (word_among(word, "-Wp,-MD,* -Wp,-MMD,* -Wl,-o,* -Wl,-Map,* -Wl,-Map=*"))
            words_add(paths, "%s", strpbrk(word + strlen("-Wp,"), ",=") + 1);
    }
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

/* Only text is watched: a program may be running, and a file of dependencies is make's to read. */
static int hold(Products *products, const char *path, bool is_output) {
    EarlierProduct earlier = {.watch = -1};
    if (stat(path, &earlier.status) != 0 || !S_ISREG(earlier.status.st_mode) ||
        is_same_file(path, "/dev/stdout"))
        return 0;
    text_add(&earlier.path, "%s", path);
    bool is_held = read_file(path, &earlier.bytes);
    bool is_watched = is_held && is_output && earlier.bytes.length &&
                      strlen(text_string(&earlier.bytes)) == earlier.bytes.length;
    if (is_watched) earlier.watch = watch_reads(path);
    if (!VEC_PUSH(products)) return complain("out of memory");
    products->items[products->count - 1] = earlier;
    if (is_watched && earlier.watch < 0)
        return complain("the output would overwrite %s, which may be an input and cannot be "
                        "watched (%s); delete it first",
                        path, strerror(errno));
    return is_held ? 0 : complain("cannot read the earlier %s: %s", path, strerror(errno));
}

int products_hold(Products *products, const Arguments *arguments) {
    Words paths = {0};
    list_products(&paths, arguments);
    int status = paths.failed ? complain("out of memory") : 0;
    for (size_t i = 0; i < paths.list.count && !status; i++) {
        const char *path = paths.list.items[i];
        status = refuse_inputs(arguments, path);
        if (!status) status = hold(products, path, is_same_file(path, arguments->output));
    }
    words_free(&paths);
    return status;
}

/* With its date, so that make does not take it for new. */
static void restore(const EarlierProduct *earlier) {
    const char *path = text_string(&earlier->path);
    const struct timespec times[] = {earlier->status.st_atim, earlier->status.st_mtim};
    if (!write_file(path, &earlier->bytes, 0600) || chmod(path, earlier->status.st_mode) != 0 ||
        utimensat(AT_FDCWD, path, times, 0) != 0)
        remark("cannot put the earlier %s back: %s", path, strerror(errno));
}

int products_settle(Products *products, int status) {
    for (size_t i = 0; i < products->count; i++) {
        EarlierProduct *earlier = &products->items[i];
        const char *path = text_string(&earlier->path);
        struct stat now;
        bool is_gone = stat(path, &now) != 0 || (!now.st_size && earlier->status.st_size);
        bool is_input = was_read(earlier->watch);
        if (is_input || (status && is_gone)) restore(earlier);
        if (is_input) status = complain("the output would overwrite %s, which is an input", path);
        if (earlier->watch >= 0) close(earlier->watch);
        text_free(&earlier->path);
        text_free(&earlier->bytes);
    }
    VEC_FREE(products);
    return status;
}
