/* Sends the calls of expf and its kin in device code to the chip's versions, which
 * ascendc/simt/maths.h declares with a prefix. A function of the user's own keeps its calls. */
#include "cc/rewrite.h"

#define PREFIX "cubevec_maths_"

static bool is_declared_by_user(const Tokens *tokens, const SourceToken *name) {
    for (int i = 2; i < tokens_end(tokens); i++)
        if (tokens_equal(token_at(tokens, i), name) && token_is(tokens, i + 1, "(") &&
            token_is_word(tokens, i - 1) && !token_among(tokens, i - 1, "return else do") &&
            !tokens->files.items[token_at(tokens, i)->file].is_system)
            return true;
    return false;
}

void find_maths(Rewrite *rewrite) {
    const Tokens *tokens = &rewrite->tokens;
    const int skipped = sizeof PREFIX - 1;
    for (int i = 1; i < tokens_end(tokens); i++) {
        SourceToken name = *token_at(tokens, i);
        if (name.length <= skipped || memcmp(name.text, PREFIX, skipped) != 0 ||
            !token_is(tokens, i - 1, "auto"))
            continue;
        name.text += skipped, name.length -= skipped;
        if (!is_declared_by_user(tokens, &name))
            text_add(&rewrite->maths, "%s%.*s", rewrite->maths.length ? " " : "", name.length,
                     name.text);
    }
    rewrite->failed |= rewrite->maths.failed;
}

void rewrite_maths(Rewrite *rewrite, int keyword) {
    const Tokens *tokens = &rewrite->tokens;
    int body = rewrite->maths.length ? function_of(tokens, keyword).body : 0;
    for (int i = body; i < token_at(tokens, body)->partner; i++) {
        const SourceToken *name = token_at(tokens, i);
        bool is_member = token_among(tokens, i - 1, ". ->") ||
                         (token_is(tokens, i - 1, "::") && token_is_word(tokens, i - 2) &&
                          !token_among(tokens, i - 2, "std return"));
        if (!token_is(tokens, i + 1, "(") || is_member || rewrite->erased[i] ||
            !token_among(tokens, i, rewrite->maths.chars))
            continue;
        erase(rewrite, i, i + 1);
        text_add(insert_after(rewrite, i), PREFIX "%.*s", name->length, name->text);
    }
}
