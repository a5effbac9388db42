/* Rewrites what stands inside device functions: on-chip arrays, vector code and printf. */
#include "cc/rewrite.h"

/* ---- On-chip arrays ---- */

static bool in_function(const Tokens *tokens, int index) {
    int brace = token_at(tokens, index)->parent;
    if (!brace || token_at(tokens, brace - 1)->kind == TOKEN_QUOTED) return false;
    int start = statement_start(tokens, brace);
    for (int i = brace - 1; i >= start; i = token_before(tokens, i)) {
        if (token_among(tokens, i, "namespace class struct union")) return false;
        if (token_is(tokens, i, ")") &&
            !token_among(tokens, token_before(tokens, i), "alignas __attribute__"))
            return true;
    }
    return true;
}

static int skip_extents(const Tokens *tokens, int index) {
    for (;; index = token_after(tokens, index)) {
        index += token_is(tokens, index, "__attribute__");
        if (!token_is(tokens, index, "[") && !token_is(tokens, index - 1, "__attribute__"))
            return index;
    }
}

/* The first name that the statement declares, unless that is a pointer, a reference, a function or
 * a type, or the keyword is part of a template argument. */
static int first_variable(const Tokens *tokens, int start, int keyword) {
    bool has_keyword = false;
    bool has_type = false;
    for (int i = start; token_at(tokens, i)->kind; i = token_after(tokens, i)) {
        int closing = angle_closing(tokens, i);
        if (i == keyword)
            has_keyword = true;
        else if (closing)
            i = closing;
        else if (token_among(tokens, i, "alignas __attribute__"))
            i++;
        else if (token_among(tokens, i, "typedef using return template") ||
                 (!token_is_word(tokens, i) && !token_is(tokens, i, "::")))
            return 0;
        else if (has_type && token_among(tokens, skip_extents(tokens, i + 1), "; , = {"))
            return has_keyword ? i : 0;
        else
            has_type = true;
    }
    return 0;
}

/* The semicolon after a list of plain variables, or 0. */
static int list_end(const Tokens *tokens, int name) {
    while (token_is_word(tokens, name)) {
        int after = skip_extents(tokens, name + 1);
        if (!token_is(tokens, after, ",")) return token_is(tokens, after, ";") ? after : 0;
        name = after + 1;
    }
    return 0;
}

void rewrite_array(Rewrite *rewrite, int keyword) {
    static const char *const memories[] = {"UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"};
    const Tokens *tokens = &rewrite->tokens;
    int parent = token_at(tokens, keyword)->parent;
    if (parent && !token_is(tokens, parent, "{")) return;
    int start = statement_start(tokens, keyword);
    int first = first_variable(tokens, start, keyword);
    if (!first) return;
    int end = list_end(tokens, first);
    if (!in_function(tokens, keyword))
        return rewrite_error(rewrite, keyword, "an on-chip array must be declared in a function");
    if (!end)
        return rewrite_error(rewrite, keyword,
                             "an on-chip array is declared with no initial value, and apart from "
                             "any pointer");
    for (int i = start; i < first; i++) {
        if (token_among(tokens, i, "static extern")) erase(rewrite, i, i + 1);
        if (token_is(tokens, i, "alignas")) erase(rewrite, i, token_after(tokens, i + 1));
    }
    text_add(insert_before(rewrite, start), "typedef ");
    for (int i = first; i < end; i = skip_extents(tokens, i + 1) + 1) {
        const SourceToken *name = token_at(tokens, i);
        text_add(insert_before(rewrite, i), " cubevec_%d_", i);
        text_add(insert_after(rewrite, end),
                 " static char cubevec_%d; auto &%.*s = ::cubevec::array<cubevec_%d_%.*s>(CV_%s, "
                 "&cubevec_%d, \"%.*s\");",
                 i, name->length, name->text, i, name->length, name->text,
                 memories[token_among(tokens, keyword, MEMORY_KEYWORDS) - 1], i, name->length,
                 name->text);
    }
}

/* ---- Addresses ---- */

/* A cast of a number or of one variable to a pointer into UB. It may be in brackets. */
void rewrite_address(Rewrite *rewrite, int keyword) {
    const Tokens *tokens = &rewrite->tokens;
    int cast = token_at(tokens, keyword)->parent;
    int end = token_is(tokens, cast, "(") ? token_at(tokens, cast)->partner : 0;
    if (token_is(tokens, keyword - 1, "<") && token_is(tokens, keyword - 2, "reinterpret_cast"))
        end = angle_closing(tokens, keyword - 1);
    if (!end || !token_is(tokens, end - 1, "*")) return;
    int number = end + 1 + token_is(tokens, end + 1, "(");
    bool is_variable =
        token_at(tokens, number)->kind == TOKEN_WORD &&
        token_among(tokens, number + 1, "; , ) +") &&
        (token_is(tokens, cast - 1, "return") || token_at(tokens, cast - 1)->kind != TOKEN_WORD ||
         token_is(tokens, end, ">")) &&
        !token_is(tokens, cast - 1, ")") &&
        !token_among(tokens, number, "nullptr __null const noexcept override");
    if ((token_at(tokens, number)->kind != TOKEN_NUMBER && !is_variable) ||
        (number > end + 1 && !token_is(tokens, number + 1, ")")))
        return;
    text_add(insert_before(rewrite, number), "::cubevec::ub_address(");
    text_add(insert_after(rewrite, number), ")");
}

/* ---- Vector code ---- */

void rewrite_vector_function(Rewrite *rewrite, int keyword) {
    int body = function_of(&rewrite->tokens, keyword).body;
    if (!body) return;
    text_add(insert_before(rewrite, body),
             "{ ::cubevec::vector_function(::cubevec::Site(), [=]() mutable ");
    text_add(insert_after(rewrite, token_at(&rewrite->tokens, body)->partner), "); }");
}

void rewrite_vector_scope(Rewrite *rewrite, int keyword) {
    int closing = token_at(&rewrite->tokens, keyword + 1)->partner;
    if (!token_is(&rewrite->tokens, keyword + 1, "{"))
        return rewrite_error(rewrite, keyword, "__VEC_SCOPE__ must be followed by a block");
    if (!closing) return;
    text_add(insert_before(rewrite, keyword), "::cubevec::vector_scope(::cubevec::Site(), [&] ");
    text_add(insert_after(rewrite, closing), ");");
}

/* ---- Passes ---- */

/* Only the host's pass exports a function, so a kernel of another file would get that one. */
void rewrite_stranded(Rewrite *rewrite, int keyword) {
    const Tokens *tokens = &rewrite->tokens;
    Function function = function_of(tokens, keyword);
    int scope = token_at(tokens, keyword)->parent;
    if (!function.body || (scope && !opens_namespace(tokens, scope))) return;
    for (int i = function.start; i < function.parameters; i++)
        if (token_among(tokens, i, "inline static template constexpr __global__")) return;
    text_add(insert_after(rewrite, function.body), " ::cubevec::refuse_stranded();");
}

/* ---- printf ---- */

/* The C library's would print a half wrongly, and the cores' lines in any order. */
void rewrite_printf(Rewrite *rewrite, int keyword) {
    const Tokens *tokens = &rewrite->tokens;
    int body = function_of(tokens, keyword).body;
    for (int i = body; i < token_at(tokens, body)->partner; i++) {
        if (!token_is(tokens, i, "printf") || !token_is(tokens, i + 1, "(") ||
            token_among(tokens, i - 1, ":: . ->") || rewrite->erased[i])
            continue;
        erase(rewrite, i, i + 1);
        text_add(insert_after(rewrite, i), "::AscendC::printf");
    }
}
