/* GCC expands a memcpy in place, after it has added its hooks. It must stay a call, for announce.c
 * to find. An option does that for the plain forms. The __builtin_ forms get another name, or where
 * they may have to be constant, a size that is hidden from the compiler. */
#include "cc/rewrite.h"

static bool is_in_std_copy(const Tokens *tokens, int index) {
    const SourceFile *file = &tokens->files.items[token_at(tokens, index)->file];
    return file->is_system &&
           memmem(file->literal, (size_t)file->length, "/bits/stl_algobase.h", 20);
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

static void wrap_size(Rewrite *rewrite, int name, const char *function) {
    const Tokens *tokens = &rewrite->tokens;
    int last = second_comma(tokens, name + 1, false);
    if (!last) last = second_comma(tokens, name + 1, true);
    if (!last) return;
    text_add(insert_after(rewrite, last), " ::%s(", function);
    text_add(insert_before(rewrite, token_at(tokens, name + 1)->partner), ")");
}

static bool is_address_of_name(const Tokens *tokens, int index) {
    return token_is(tokens, index, "&") && token_is_word(tokens, index + 1) &&
           token_is(tokens, index + 2, ",");
}

/* memcpy(&bits, &value, 4) is common in inner loops, where a call would cost 50 times as much. As a
 * built-in it becomes a load and a store, which are seen. */
static void rewrite_bit_cast(Rewrite *rewrite, int name) {
    const Tokens *tokens = &rewrite->tokens;
    int first = name;
    if (token_is(tokens, name - 1, "::")) first -= 1 + token_is(tokens, name - 2, "std");
    if (!token_among(tokens, first - 1, "; { } ) else") || !token_is_users(tokens, name) ||
        !is_address_of_name(tokens, name + 2) || !is_address_of_name(tokens, name + 5))
        return;
    erase(rewrite, first, name);
    text_add(insert_before(rewrite, name), "__builtin_");
    wrap_size(rewrite, name, "cubevec_cast_size");
}

void rewrite_copy(Rewrite *rewrite, int name) {
    const Tokens *tokens = &rewrite->tokens;
    if (!token_is(tokens, name + 1, "(") || !token_at(tokens, name + 1)->partner) return;
    if (token_is(tokens, name, "memcpy")) return rewrite_bit_cast(rewrite, name);
    if (!token_among(tokens, name, "__builtin_memcpy __builtin_memmove __builtin_memset") ||
        (!token_is_users(tokens, name) && !is_in_std_copy(tokens, name)))
        return;
    if (is_in_constexpr(tokens, name))
        wrap_size(rewrite, name, "cubevec_hidden_size");
    else
        text_add(insert_before(rewrite, name), "cubevec");
}
