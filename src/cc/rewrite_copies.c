/* A compiler expands a memcpy of a known size in place, after it has added its hooks. So in the
 * host's code the size is hidden from it, and the call stays for announce.c to find. */
#include "cc/rewrite.h"

static bool is_in_std_copy(const Tokens *tokens, int index) {
    const SourceFile *file = &tokens->files.items[token_at(tokens, index)->file];
    return file->is_system &&
           memmem(file->literal, (size_t)file->length, "/bits/stl_algobase.h", 20) &&
           token_among(tokens, index, "__builtin_memcpy __builtin_memmove __builtin_memset");
}

static bool is_users_call(const Tokens *tokens, int index) {
    if (!token_is_users(tokens, index) || !token_among(tokens, index, "memcpy memmove memset"))
        return false;
    int before = index - 1;
    if (token_is(tokens, before, "::")) before -= 1 + token_is(tokens, before - 1, "std");
    return token_among(tokens, before, "; { } ( ) , = : return else do");
}

void rewrite_copy(Rewrite *rewrite, int name) {
    const Tokens *tokens = &rewrite->tokens;
    int end = token_is(tokens, name + 1, "(") ? token_at(tokens, name + 1)->partner : 0;
    if (!end || (!is_users_call(tokens, name) && !is_in_std_copy(tokens, name))) return;
    int commas = 0;
    int last = 0;
    for (int i = name + 2; i < end; i = token_after(tokens, i))
        if (token_is(tokens, i, ",")) commas++, last = i;
    if (commas != 2) return;
    text_add(insert_after(rewrite, last), " ::cubevec_hidden_size(");
    text_add(insert_before(rewrite, end), ")");
}
