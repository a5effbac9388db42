/* Ascend C gives its buffers no names. So that findings can still use the user's own, the rewriter
 * appends a table of which variable each line sets up. */
#include "cc/rewrite.h"

typedef struct {
    int name;        /* the variable */
    int first, last; /* the call, any of whose lines a compiler may give as its place */
} Naming;

/* Of `this->queues[i]`, which ends before `end`, that is `queues`. */
static int last_name(const Tokens *tokens, int end) {
    int last = end - 1;
    while (token_is(tokens, last, "]")) last = token_before(tokens, last);
    return token_is_word(tokens, last) ? last : 0;
}

static int assigned_name(const Tokens *tokens, int index) {
    int before = index - 1;
    while (token_is_word(tokens, before) || token_among(tokens, before, ":: . ->")) before--;
    return token_is(tokens, before, "=") ? last_name(tokens, before) : 0;
}

static Naming naming_at(const Tokens *tokens, int index) {
    int name = 0;
    int call = index + 1;
    if (token_is(tokens, index, "InitBuffer") && token_is(tokens, call, "(")) {
        int comma = call + 1;
        while (comma < token_at(tokens, call)->partner && !token_is(tokens, comma, ","))
            comma = token_after(tokens, comma);
        name = last_name(tokens, comma);
    } else if (token_is(tokens, index, "LocalTensor") || token_is(tokens, index, "Alloc")) {
        call = angle_closing(tokens, index + 1) + 1;
        if (call == 1) return (Naming){0};
        name = token_is_word(tokens, call) ? call++ : assigned_name(tokens, index);
    }
    if (!name || !token_among(tokens, call, "( {")) return (Naming){0};
    int last = token_at(tokens, call)->partner;
    bool declares_more = name == call - 1 && token_is(tokens, last + 1, ",");
    return declares_more ? (Naming){0} : (Naming){name, index, last};
}

static bool share_a_line(const Tokens *tokens, Naming earlier, Naming later) {
    const SourceToken *a = token_at(tokens, earlier.last);
    const SourceToken *b = token_at(tokens, later.first);
    return a->kind && b->kind && a->file == b->file && a->line == b->line;
}

static void add_rows(Text *rows, const Tokens *tokens, Naming naming) {
    const SourceToken *name = token_at(tokens, naming.name);
    const SourceToken *first = token_at(tokens, naming.first);
    const SourceToken *last = token_at(tokens, naming.last);
    const SourceFile *file = &tokens->files.items[first->file];
    enum { MOST_LINES = 16 };
    if (!naming.last || first->file != last->file || last->line - first->line > MOST_LINES) return;
    for (int line = first->line; line <= last->line; line++)
        text_add(rows, "{%.*s, %d, \"%.*s\"}, ", file->length, file->literal, line, name->length,
                 name->text);
}

/* Two on one line cannot be told apart, so neither gets its name. */
void add_buffer_names(const Rewrite *rewrite, Text *output) {
    const Tokens *tokens = &rewrite->tokens;
    Text rows = {0};
    Naming pending = {0};
    bool is_shared = false;
    for (int i = 1; i < tokens_end(tokens); i++) {
        if (!token_is_users(tokens, i)) continue;
        Naming naming = naming_at(tokens, i);
        if (!naming.last) continue;
        bool shares = share_a_line(tokens, pending, naming);
        if (!is_shared && !shares) add_rows(&rows, tokens, pending);
        pending = naming;
        is_shared = shares;
    }
    if (!is_shared) add_rows(&rows, tokens, pending);
    if (rows.length)
        text_add(output,
                 "\n__attribute__((constructor(101))) static void cubevec_name_lines() { static "
                 "const cv_line_name_ names[] = {%s}; cv_name_lines_(names, sizeof names / sizeof "
                 "*names); }\n",
                 rows.chars);
    output->failed |= rows.failed;
    text_free(&rows);
}
