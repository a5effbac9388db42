#include "cc/device_lines.h"

static void mark(DeviceLines *lines, const SourceToken *token) {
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
        const char *path = text_string(&file->path);
        file->is_standard = file->is_system &&
                            (strstr(path, "/include/c++/") || !strncmp(path, "/usr/include/", 13));
    }
    lines->canary_file = 1;
    device_globals_find(&lines->globals, tokens);
    lines->any = lines->globals.own.length;
    for (int i = 1; i < tokens_end(tokens); i++) {
        lines->declares_acl |= token_is(tokens, i, "aclrtMalloc");
        if (!is_device_keyword(tokens, i)) continue;
        int body = function_of(tokens, i).body;
        for (int at = body; at && at <= token_at(tokens, body)->partner; at++)
            mark(lines, token_at(tokens, at));
        if (body) i = token_at(tokens, body)->partner;
    }
}

void add_quoted(Text *text, const char *string) {
    text_add(text, "\"");
    for (; *string; string++) text_add(text, "\\%03o", (unsigned char)*string);
    text_add(text, "\"");
}

/* It claims to be in a file of device code, so that it shares what befalls that file's name. */
void add_canary(const DeviceLines *lines, Text *source) {
    if (lines->canary_file >= lines->files.count) return;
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
    device_globals_free(&lines->globals);
    *lines = (DeviceLines){0};
}
