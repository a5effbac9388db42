/* A compiler expands a memcpy of a known size in place, after it has added its hooks. So the size
 * is hidden from it, and the call stays for announce.c to find. A kernel needs that only for the
 * __builtin_ forms, since an option turns the others into plain calls. */
#include "cc/rewrite.h"

#define BUILT_IN_COPIES "__builtin_memcpy __builtin_memmove __builtin_memset"

static bool is_in_std_copy(const Tokens *tokens, int index) {
    const SourceFile *file = &tokens->files.items[token_at(tokens, index)->file];
    return file->is_system &&
           memmem(file->literal, (size_t)file->length, "/bits/stl_algobase.h", 20) &&
           token_among(tokens, index, BUILT_IN_COPIES);
}

static bool is_users_call(const Tokens *tokens, int index) {
    if (!token_is_users(tokens, index) || !token_among(tokens, index, "memcpy memmove memset"))
        return false;
    int before = index - 1;
    if (token_is(tokens, before, "::")) before -= 1 + token_is(tokens, before - 1, "std");
    return token_among(tokens, before, "; { } ( ) , = : return else do");
}

static bool must_stay_a_call(const Tokens *tokens, int name, bool in_kernel) {
    if (token_is_users(tokens, name) && token_among(tokens, name, BUILT_IN_COPIES)) return true;
    return !in_kernel && (is_users_call(tokens, name) || is_in_std_copy(tokens, name));
}

void rewrite_copy(Rewrite *rewrite, int name, bool in_kernel) {
    const Tokens *tokens = &rewrite->tokens;
    int end = token_is(tokens, name + 1, "(") ? token_at(tokens, name + 1)->partner : 0;
    if (!end || !must_stay_a_call(tokens, name, in_kernel)) return;
    int commas = 0;
    int last = 0;
    for (int i = name + 2; i < end; i = token_after(tokens, i))
        if (token_is(tokens, i, ",")) commas++, last = i;
    if (commas != 2) return;
    text_add(insert_after(rewrite, last), " ::cubevec_hidden_size(");
    text_add(insert_before(rewrite, end), ")");
}
