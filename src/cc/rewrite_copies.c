/* GCC expands a memcpy in place, after it has added its hooks. It must stay a call, for announce.c
 * to find. So the __builtin_ forms get another name. Where those may have to be constant, and for
 * the host's plain forms, the size is hidden instead. For a kernel's, an option does it. */
#include "cc/rewrite.h"

static bool is_in_std_copy(const Tokens *tokens, int index) {
    const SourceFile *file = &tokens->files.items[token_at(tokens, index)->file];
    return file->is_system &&
           memmem(file->literal, (size_t)file->length, "/bits/stl_algobase.h", 20);
}

static bool is_users_call(const Tokens *tokens, int index) {
    if (!token_is_users(tokens, index) || !token_among(tokens, index, "memcpy memmove memset"))
        return false;
    int before = index - 1;
    if (token_is(tokens, before, "::")) before -= 1 + token_is(tokens, before - 1, "std");
    return token_among(tokens, before, "; { } ( ) , = : return else do");
}

/* 0 unless the call has three arguments. A < may be a comparison, or open a template's commas. */
static int second_comma(const Tokens *tokens, int opening, bool skips_angles) {
    int commas = 0;
    int last = 0;
    for (int i = opening + 1; i < token_at(tokens, opening)->partner; i = token_after(tokens, i)) {
        if (token_is(tokens, i, ",")) commas++, last = i;
        if (skips_angles && angle_closing(tokens, i)) i = angle_closing(tokens, i);
    }
    return commas == 2 ? last : 0;
}

static bool is_in_constexpr(const Tokens *tokens, int index) {
    while ((index = token_at(tokens, index)->parent))
        for (int i = statement_start(tokens, index); i < index; i = token_after(tokens, i))
            if (token_among(tokens, i, "constexpr consteval") && !token_is(tokens, i - 1, "if"))
                return true;
    return false;
}

void rewrite_copy(Rewrite *rewrite, int name, bool in_kernel) {
    const Tokens *tokens = &rewrite->tokens;
    int end = token_is(tokens, name + 1, "(") ? token_at(tokens, name + 1)->partner : 0;
    if (!end) return;
    bool is_built_in =
        token_among(tokens, name, "__builtin_memcpy __builtin_memmove __builtin_memset") &&
        (token_is_users(tokens, name) || (!in_kernel && is_in_std_copy(tokens, name)));
    if (is_built_in && !is_in_constexpr(tokens, name))
        return text_add(insert_before(rewrite, name), "cubevec");
    if (!is_built_in && (in_kernel || !is_users_call(tokens, name))) return;
    int last = second_comma(tokens, name + 1, false);
    if (!last) last = second_comma(tokens, name + 1, true);
    if (!last) return;
    bool fills = token_among(tokens, name, "memset __builtin_memset");
    text_add(insert_after(rewrite, last), " ::cubevec_%s_size(", fills ? "fill" : "copy");
    text_add(insert_before(rewrite, end), ")");
}
