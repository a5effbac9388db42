#include "cli/results.h"

#include "api/gather.h"
#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static int refuse_path(const ResultFile *file) {
    return complain("cannot write %s: %s", file->given, strerror(errno));
}

static bool can_write(ResultFile *file) {
    if (stat(file->given, &file->before) == 0)
        return S_ISDIR(file->before.st_mode) ? (errno = EISDIR, false) : !access(file->given, W_OK);
    if (errno != ENOENT) return false;
    Text folder = {0};
    text_add(&folder, "%.*s.", (int)(basename(file->given) - file->given), file->given);
    bool can = access(text_string(&folder), W_OK | X_OK) == 0;
    text_free(&folder);
    return can;
}

/* What the file is to the program, or NULL. */
static const char *role_of(const char *path, char *const *words, size_t count) {
    if (file_begins_with(path, "\177ELF", 4) || file_begins_with(path, "#!", 2)) return "a program";
    for (size_t i = 0; i < count; i++) {
        const char *equals = strchr(words[i], '=');
        if (is_same_file(path, words[i]) || (equals && is_same_file(path, equals + 1)))
            return "an argument of the program";
    }
    return is_same_file(path, "/dev/stdin") ? "the program's standard input" : NULL;
}

static int prepare(Results *results, Document document, char *const *words, size_t count) {
    ResultFile *file = &results->files[document];
    for (Document earlier = 0; earlier < document; earlier++)
        if (is_same_file(results->files[earlier].given, file->given))
            return complain("--%s needs a file of its own, and --%s names %s",
                            document_option(document), document_option(earlier), file->given);
    add_whole_path(&file->path, file->given);
    file->is_outer = gather_document_at(file->given, document) == document;
    if (file->is_outer) return 0;
    const char *role = role_of(file->given, words, count);
    if (role)
        return complain("--%s would overwrite %s, which is %s", document_option(document),
                        file->given, role);
    int status = can_write(file) ? 0 : refuse_path(file);
    if (status || !file->before.st_size || document_in(file->given) != DOCUMENT_COUNT)
        return status;
    if ((file->watch = watch_reads(file->given)) >= 0) return 0;
    return complain("--%s would overwrite %s, which is no earlier result and cannot be watched: %s",
                    document_option(document), file->given, strerror(errno));
}

int results_prepare(Results *results, const Options *options, char *const *words, size_t count) {
    int status = 0;
    for (Document document = 0; document < DOCUMENT_COUNT; document++) {
        results->files[document] = (ResultFile){options->paths[document], .watch = -1};
        if (!status && options->paths[document]) status = prepare(results, document, words, count);
    }
    return status;
}

/* A viewer may open an earlier result at any time, so only other files count. */
static bool is_programs(const ResultFile *file, const struct stat *now) {
    bool is_changed = now->st_ino != file->before.st_ino ||
                      memcmp(&now->st_mtim, &file->before.st_mtim, sizeof now->st_mtim) != 0;
    return (was_read(file->watch) || is_changed) && document_in(file->given) == DOCUMENT_COUNT;
}

static int write_text(const ResultFile *file, Document document, const Text *text) {
    int stream = is_same_file(file->given, "/dev/stdout")   ? STDOUT_FILENO
                 : is_same_file(file->given, "/dev/stderr") ? STDERR_FILENO
                                                            : 0;
    if (stream) { /* it goes after what the program has printed */
        bool is_added = dprintf(stream, "%s", text_string(text)) >= 0;
        return is_added ? 0 : refuse_path(file);
    }
    struct stat now;
    if (stat(file->given, &now) == 0 && now.st_size && is_programs(file, &now))
        return complain("--%s would overwrite %s, which the program has used; name another file",
                        document_option(document), file->given);
    return write_file(file->given, text, 0666) ? 0 : refuse_path(file);
}

int results_write(const Results *results, Document document, const Text *text, bool is_new) {
    const ResultFile *file = &results->files[document];
    if (!file->given || file->is_outer) return 0;
    struct stat now;
    if (!(is_new && text->length) && stat(file->given, &now) == 0 && now.st_size &&
        !is_same_file(file->given, "/dev/stdout"))
        return remark("%s is left as it was, since there is no new result", file->given), 0;
    if (text->length) return write_text(file, document, text);
    Text empty = {0};
    document_add_empty(&empty, document);
    int status = write_text(file, document, &empty);
    text_free(&empty);
    return status;
}

void results_free(Results *results) {
    for (Document document = 0; document < DOCUMENT_COUNT; document++) {
        ResultFile *file = &results->files[document];
        if (file->given && file->watch >= 0) close(file->watch);
        text_free(&file->path);
    }
}
